#include "controller/web/job_pages.h"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include "controller/archive/job_reader.h"
#include "report/render.h"

namespace bench {
namespace {

constexpr size_t kMaxWaitingRequests = 16;

// Anyone may ask, so the samples of a job that is under way are not judged each time.
absl::StatusOr<v1::Report> Read(archive::Dataset& dataset, Queue& queue, int64_t job) {
  absl::StatusOr<v1::JobStatus> status = queue.Status(job, absl::Now());
  // An imported job was never in the queue.
  if (!absl::IsInvalidArgument(status.status())) RETURN_IF_ERROR(status.status());
  archive::JobReader reader(dataset, job);
  ASSIGN_OR_RETURN(v1::Report report, reader.SavedOrOutline(status.value_or(v1::JobStatus())));
  RETURN_IF_ERROR(reader.AddNotices(report));
  return report;
}

HttpReply Page(archive::Dataset& dataset, Queue& queue, const std::string& id, Format format) {
  int64_t job = 0;
  const absl::StatusOr<v1::Report> report =
      Read(dataset, queue, absl::SimpleAtoi(id, &job) ? job : 0);
  if (absl::IsInvalidArgument(report.status())) return {404, "There is no such job.\n"};
  if (!report.ok()) return {503, "The database is failing. Try again later.\n"};
  HttpReply reply{200,
                  Render(*report, {.format = format, .include_metrics = true, .columns = 120})};
  if (format == Format::kJson) reply.content_type = "application/json";
  return reply;
}

}  // namespace

HttpServer::Routes JobPages(archive::Dataset& dataset, Queue& queue) {
  const auto route = [&](Format format) {
    return HttpRoute{.answer =
                         [&dataset, &queue, format](const HttpRequest& request) {
                           return Page(dataset, queue, request.subpath, format);
                         },
                     .threads = 1,
                     .max_waiting = kMaxWaitingRequests};
  };
  return {{"/jobs/", route(Format::kText)}, {"/api/jobs/", route(Format::kJson)}};
}

}  // namespace bench
