#include "controller/web/pages.h"

#include <absl/strings/numbers.h>

#include "base/http_client.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "controller/web/views.h"
#include "report/html/page.h"

namespace bench {
namespace {

constexpr size_t kMaxWaitingRequests = 16;
constexpr double kSecondsUntilClientIsCutOff = 10;

using View = Body (*)(const Visitor&);

HttpReply Answer(View view, const char* content_type, const PageSources& sources,
                 const HttpRequest& request) {
  const Stopwatch working;
  const Cancelled gave_up = [&] { return working.Seconds() > kSecondsUntilClientIsCutOff; };
  Body body = view({sources, request, gave_up});
  if (body.ok()) return {200, *std::move(body), content_type};
  const absl::Status& error = body.status();
  if (absl::IsInvalidArgument(error) || absl::IsOutOfRange(error))
    return {absl::IsOutOfRange(error) ? 400U : 404U, Printable(Message(error)) + "\n"};
  if (absl::IsDataLoss(error)) return {503, Printable(Message(error)) + "\n"};
  Log("a page failed: {}", Message(error));
  return {503, "The database or the archive is failing. See /storage, or the controller's log.\n"};
}

}  // namespace

std::string Visitor::Text(const std::string& name) const {
  return PrintableLine(FormField(request.query, name).value_or(""));
}

absl::StatusOr<int64_t> Visitor::Number(const std::string& name, int64_t usual,
                                        int64_t most) const {
  const std::string text = Text(name);
  int64_t number = usual;
  if (text.empty() || (absl::SimpleAtoi(text, &number) && number >= 0 && number <= most))
    return number;
  return absl::OutOfRangeError(fmt::format("{} must be a whole number from 0 to {}.", name, most));
}

absl::StatusOr<int> Visitor::Limit(int usual, int most) const {
  const int64_t limit = Number("limit", usual, most).value_or(0);
  if (limit > 0) return static_cast<int>(limit);
  return absl::OutOfRangeError(fmt::format("limit must be a whole number from 1 to {}.", most));
}

HttpServer::Routes PageRoutes(const PageSources& sources, const PageAccess& access) {
  const std::map<std::string, View> views = {{"/", HomeView},
                                             {"/api/queue", QueueJson},
                                             {"/api/runners", RunnersJson},
                                             {"/api/runs", RunsJson},
                                             {"/jobs/", JobView},
                                             {"/api/jobs/", JobJson},
                                             {"/sweep", SweepView},
                                             {"/api/samples", SamplesJson},
                                             {"/api/log", LogJson},
                                             {"/history", HistoryView},
                                             {"/api/history", HistoryJson},
                                             {"/api/cases", CasesJson},
                                             {"/api/changes", ChangesJson},
                                             {"/storage", StorageView},
                                             {"/api/storage", StorageJson}};
  HttpServer::Routes routes;
  for (const auto& entry : views) {
    const char* type =
        entry.first.starts_with("/api/") ? "application/json" : "text/html; charset=utf-8";
    const auto answer = [=, view = entry.second](const HttpRequest& request) {
      std::optional<HttpReply> refusal = access.Refusal(request);
      HttpReply reply = refusal ? *std::move(refusal) : Answer(view, type, sources, request);
      reply.headers.insert(
          {{"Content-Security-Policy", ContentSecurityPolicy() + "; frame-ancestors 'none'"},
           {"Cache-Control", "no-store"},
           {"Referrer-Policy", "no-referrer"}});
      return reply;
    };
    routes[entry.first] = {.answer = answer, .threads = 1, .max_waiting = kMaxWaitingRequests};
  }
  return routes;
}

}  // namespace bench
