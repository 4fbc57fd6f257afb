#include "controller/web/pages.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "base/http_client.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "controller/web/views.h"
#include "report/html/page.h"
#include "report/html/site_pages.h"

namespace bench {
namespace {

constexpr size_t kMaxWaitingRequests = 16;
constexpr double kSecondsUntilClientIsCutOff = 10;

using View = Body (*)(const Visitor&);

constexpr const char* kHtml = "text/html; charset=utf-8";

std::vector<std::string> Alerts(const PageSources& sources) {
  std::vector<std::string> alerts =
      sources.troubles ? sources.troubles() : std::vector<std::string>();
  const stored::Storage storage = sources.maintenance.Describe().value_or(stored::Storage());
  alerts.insert(alerts.end(), storage.damage().begin(), storage.damage().end());
  if (storage.has_problem() && std::ranges::count(alerts, storage.problem()) == 0)
    alerts.push_back(storage.problem());
  if (storage.has_maintenance_error())
    alerts.push_back("The archive's maintenance failed: " + storage.maintenance_error());
  return alerts;
}

HttpReply ReplyToError(const absl::Status& error) {
  if (absl::IsInvalidArgument(error) || absl::IsOutOfRange(error))
    return {absl::IsOutOfRange(error) ? 400U : 404U, Printable(Message(error)) + "\n"};
  if (absl::IsDataLoss(error)) return {503, Printable(Message(error)) + "\n"};
  Log("a page failed: {}", Message(error));
  return {503, "The database or the archive is failing. See /storage, or the controller's log.\n"};
}

HttpReply Answer(View view, std::string_view content_type, const PageSources& sources,
                 const HttpRequest& request) {
  if (view == JobView && request.subpath.find(kFilesOfJob) != std::string::npos) {
    view = JobFile;
    content_type = "application/octet-stream";
  } else if (view == JobView && request.subpath.ends_with("/log")) {
    view = LogText;
    content_type = "text/plain; charset=utf-8";
  }
  const Stopwatch working;
  const Cancelled gave_up = [&] { return working.Seconds() > kSecondsUntilClientIsCutOff; };
  const Visitor visitor{sources, request, gave_up};
  Body body = view(visitor);
  HttpReply reply = body.ok() ? HttpReply{200, *std::move(body), std::string(content_type)}
                              : ReplyToError(body.status());
  if (view == JobFile && reply.status == 200) {
    reply.headers = {{"Content-Disposition", "attachment"},
                     {"Content-Security-Policy", "sandbox; default-src 'none'"}};
  }
  if (visitor.is_partial && visitor.Text("skip_damaged") != "true") reply.status = 503;
  if (content_type != kHtml) return reply;
  if (reply.status != 200) {
    reply.body[0] = absl::ascii_toupper(reply.body[0]);
    reply.body =
        ErrorPage(reply.status == 503 ? "That can't be read" : "There is nothing here", reply.body);
  }
  return {visitor.is_mistyped ? 404 : reply.status,
          WithAlerts(std::move(reply.body), Alerts(sources)), kHtml};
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

Repositories Visitor::RepositoriesOf(const std::set<std::string>& projects) const {
  Repositories repositories;
  for (const std::string& project : projects) {
    v1::ProjectChoice choice;
    choice.set_project(project);
    // A name from the results must not be taken for a file.
    if (project.starts_with('/')) continue;
    repositories[project] =
        sources.submitter.projects().Load(choice).value_or(Profile()).repository;
  }
  return repositories;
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
                                             {"/changes", NetChangesView},
                                             {"/api/moves", NetChangesJson},
                                             {"/bisections/", BisectionView},
                                             {"/api/bisections/", BisectionAsJson},
                                             {"/storage", StorageView},
                                             {"/api/storage", StorageJson}};
  HttpServer::Routes routes;
  for (const auto& entry : views) {
    const char* type = entry.first.starts_with("/api/") ? "application/json" : kHtml;
    const auto answer = [=, view = entry.second](const HttpRequest& request) {
      std::optional<HttpReply> refusal = access.Refusal(request);
      if (refusal && type == kHtml) {
        refusal->body = ErrorPage(refusal->status == 401 ? "Sign in" : "These pages are private",
                                  refusal->body, /*may_browse=*/false);
        refusal->content_type = kHtml;
      }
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
