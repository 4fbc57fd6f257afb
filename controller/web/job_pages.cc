#include "controller/web/job_pages.h"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include "controller/jobs/assemble_report.h"
#include "report/render.h"

namespace bench {
namespace {

constexpr size_t kMaxWaitingRequests = 16;

// Anyone may ask, so the samples of a job that is under way are not judged each time.
absl::StatusOr<v1::Report> Read(Store& store, Queue& queue, int64_t job) {
  ASSIGN_OR_RETURN(const v1::JobStatus status, queue.Status(job, absl::Now()));
  return store.Get([&](Tables& tables) {
    std::optional<v1::Report> saved = tables.FindReport(job);
    v1::Report report = saved ? *std::move(saved) : OutlineReport(tables, status);
    for (std::string& notice : tables.Notices(job)) report.add_warnings(std::move(notice));
    return report;
  });
}

HttpReply Page(Store& store, Queue& queue, const std::string& id, Format format) {
  int64_t job = 0;
  const absl::StatusOr<v1::Report> report =
      Read(store, queue, absl::SimpleAtoi(id, &job) ? job : 0);
  if (absl::IsInvalidArgument(report.status())) return {404, "There is no such job.\n"};
  if (!report.ok()) return {503, "The database is failing. Try again later.\n"};
  HttpReply reply{200,
                  Render(*report, {.format = format, .include_metrics = true, .columns = 120})};
  if (format == Format::kJson) reply.content_type = "application/json";
  return reply;
}

}  // namespace

HttpServer::Routes JobPages(Store& store, Queue& queue) {
  const auto route = [&](Format format) {
    return HttpRoute{.answer =
                         [&store, &queue, format](const HttpRequest& request) {
                           return Page(store, queue, request.subpath, format);
                         },
                     .threads = 1,
                     .max_waiting = kMaxWaitingRequests};
  };
  return {{"/jobs/", route(Format::kText)}, {"/api/jobs/", route(Format::kJson)}};
}

}  // namespace bench
