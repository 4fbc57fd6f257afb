#include "controller/github/repository.h"

#include <absl/strings/ascii.h>

#include <nlohmann/json.hpp>

#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/utc.h"

namespace bench::github {
namespace {

using nlohmann::json;
using enum Check::State;

constexpr int kMaxPages = 1000;
constexpr size_t kPerPage = 100;
constexpr size_t kMaxDescriptionLength = 140;

absl::StatusOr<json> Parse(const Response& response) {
  absl::StatusOr<json> parsed = ParseJson(response.body);
  if (parsed.ok()) return parsed;
  return Outage(
      "GitHub's answer is not JSON. Check api_url: for Enterprise Server it ends in /api/v3.");
}

// From `<URL>; rel="prev", <URL>; rel="next"`.
std::string NextPage(const std::string& links) {
  const size_t end = links.find(">; rel=\"next\"");
  if (end == std::string::npos) return "";
  const size_t start = links.rfind('<', end) + 1;
  return links.substr(start, end - start);
}

}  // namespace

std::string Repository::Url(const std::string& path) const {
  return fmt::format("{}/repos/{}/{}", settings_.api_url, settings_.repository, path);
}

absl::StatusOr<json> Repository::Ask(const Request& request) {
  ASSIGN_OR_RETURN(const Response response, api_.Call(request));
  return Parse(response);
}

absl::StatusOr<json> Repository::Write(const std::string& method, const std::string& path,
                                       const json& body) {
  return Ask({method, Url(path), body.dump(-1, ' ', false, json::error_handler_t::replace)});
}

absl::StatusOr<PullRequest> Repository::FindPull(int64_t number) {
  ASSIGN_OR_RETURN(const json found, Ask({"GET", Url(fmt::format("pulls/{}", number))}));
  // A fork that was deleted has no name. The base's is today's, also after a rename.
  const std::string home = TextAt(found, "base.repo.full_name");
  PullRequest pull{.is_open = TextAt(found, "state") == "open",
                   .is_from_fork = Lowercase(TextAt(found, "head.repo.full_name")) !=
                                   Lowercase(home.empty() ? settings_.repository : home),
                   .head = Lowercase(TextAt(found, "head.sha")),
                   .base_branch = TextAt(found, "base.ref")};
  if (pull.head.size() == 40 && std::ranges::all_of(pull.head, absl::ascii_isxdigit) &&
      !pull.base_branch.empty())
    return pull;
  return Failure("GitHub names no head or base of pull request {}", number);
}

absl::StatusOr<int64_t> Repository::FindMergedPull(const std::string& commit) {
  ASSIGN_OR_RETURN(const json pulls, Ask({"GET", Url("commits/" + commit + "/pulls")}));
  // A fork's commit also lists the pull requests of the repository that it was forked from.
  for (const json& pull : pulls) {
    if (!TextAt(pull, "merged_at").empty() &&
        Lowercase(TextAt(pull, "base.repo.full_name")) == Lowercase(settings_.repository))
      return NumberAt(pull, "number");
  }
  return 0;
}

absl::Status Repository::CheckIssueIsVisible(int64_t number) {
  return Ask({"GET", Url(fmt::format("issues/{}/comments?per_page=1", number))}).status();
}

absl::StatusOr<bool> Repository::MayWrite(const std::string& login) {
  const absl::StatusOr<json> found = Ask({"GET", Url("collaborators/" + login + "/permission")});
  if (absl::IsNotFound(found.status())) return false;
  RETURN_IF_ERROR(found.status());
  const std::string level = TextAt(*found, "permission");
  return level == "admin" || level == "maintain" || level == "write";
}

absl::Status Repository::VisitPages(std::string url, std::string& etag, const Visitor& visit) {
  for (int page = 1; page <= kMaxPages; ++page) {
    Request request{"GET", url};
    if (page == 1 && !etag.empty()) request.headers = {"If-None-Match: " + etag};
    ASSIGN_OR_RETURN(const Response response, api_.Call(request));
    if (response.status == 304) return absl::OkStatus();
    ASSIGN_OR_RETURN(const json comments, Parse(response));
    for (const json& comment : comments) visit(comment);
    // A full page stays the same while the next one grows.
    etag = page == 1 && comments.size() < kPerPage ? response.Header("etag") : "";
    url = NextPage(response.Header("link"));
    if (url.empty()) return absl::OkStatus();
    etag.clear();
  }
  return Failure("GitHub lists more than the limit of {} pages of comments", kMaxPages);
}

absl::Status Repository::VisitComments(absl::Time changed_since, std::string& etag,
                                       const Visitor& visit) {
  return VisitPages(
      Url(fmt::format("issues/comments?per_page={}&since={}", kPerPage, UtcText(changed_since))),
      etag, visit);
}

void Repository::NoteOwnLogin(const std::string& login) {
  const std::lock_guard lock(mutex_);
  if (!login.empty()) own_login_ = login;
}

absl::StatusOr<std::string> Repository::OwnLogin() {
  if (const std::lock_guard lock(mutex_); !own_login_.empty()) return own_login_;
  ASSIGN_OR_RETURN(std::string login, api_.AppLogin());
  if (settings_.app_id.empty()) {
    // Not every token may ask who it is. Then the answer to a write tells.
    const absl::StatusOr<json> user = Ask({"GET", settings_.api_url + "/user"});
    if (absl::IsUnavailable(user.status())) return user.status();
    login = TextAt(user.value_or(json()), "login");
  }
  NoteOwnLogin(login);
  return login;
}

absl::StatusOr<int64_t> Repository::FindOwnComment(int64_t pull, const std::string& marker,
                                                   bool is_unique) {
  ASSIGN_OR_RETURN(const std::string login, OwnLogin());
  int64_t found = 0;
  std::string etag;
  RETURN_IF_ERROR(VisitPages(
      Url(fmt::format("issues/{}/comments?per_page={}", pull, kPerPage)), etag,
      [&](const json& comment) {
        const bool is_ours = (login.empty() ? is_unique : TextAt(comment, "user.login") == login) &&
                             Trim(TextAt(comment, "body")).ends_with("\n" + marker);
        if (is_ours && found == 0) found = NumberAt(comment, "id");
      }));
  return found;
}

absl::StatusOr<WorkflowRuns> Repository::FindRunsBeside(int64_t run) {
  const auto read = [](const json& listed) {
    return WorkflowRun{NumberAt(listed, "id"), PrintableLine(TextAt(listed, "display_title")),
                       TextAt(listed, "status") == "in_progress"};
  };
  ASSIGN_OR_RETURN(const json own, Ask({"GET", Url(fmt::format("actions/runs/{}", run))}));
  std::map<int64_t, WorkflowRun> others;
  // In this order, one that starts meanwhile is not missed.
  for (const char* status : {"queued", "in_progress"}) {
    ASSIGN_OR_RETURN(
        const json listing,
        Ask({"GET",
             Url(fmt::format("actions/workflows/{}/runs?event=issue_comment&status={}&per_page={}",
                             NumberAt(own, "workflow_id"), status, kPerPage))}));
    for (const json& listed : Member(listing, "workflow_runs"))
      others[NumberAt(listed, "id")] = read(listed);
  }
  others.erase(run);
  WorkflowRuns runs{read(own)};
  for (const auto& [id, other] : others) runs.others.push_back(other);
  return runs;
}

absl::Status Repository::CancelRun(int64_t run) {
  absl::Status asked =
      api_.Call({"POST", Url(fmt::format("actions/runs/{}/cancel", run)), "{}"}).status();
  if (asked.ok()) return asked;
  // GitHub refuses it for a run that has just ended.
  ASSIGN_OR_RETURN(const json now, Ask({"GET", Url(fmt::format("actions/runs/{}", run))}));
  return TextAt(now, "status") == "completed" ? absl::OkStatus() : asked;
}

absl::Status Repository::React(int64_t comment) {
  ASSIGN_OR_RETURN(
      const json made,
      Write("POST", fmt::format("issues/comments/{}/reactions", comment), {{"content", "eyes"}}));
  NoteOwnLogin(TextAt(made, "user.login"));
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Repository::PostComment(int64_t pull, const std::string& body) {
  ASSIGN_OR_RETURN(const json made,
                   Write("POST", fmt::format("issues/{}/comments", pull), {{"body", body}}));
  NoteOwnLogin(TextAt(made, "user.login"));
  return NumberAt(made, "id");
}

absl::Status Repository::EditComment(int64_t comment, const std::string& body) {
  return Write("PATCH", fmt::format("issues/comments/{}", comment), {{"body", body}}).status();
}

absl::StatusOr<int64_t> Repository::PutCheckRun(int64_t id, const Check& check) {
  json run = {
      {"name", check.name},
      {"details_url", check.page},
      {"status", check.state == kQueued ? "queued" : "in_progress"},
      {"output",
       {{"title", Shorten(check.title, kMaxDescriptionLength, 0)}, {"summary", check.summary}}}};
  if (check.state != kQueued && check.state != kRunning) {
    run["status"] = "completed";
    // GitHub lets `neutral` pass a required check, so what was not measured never gets it.
    run["conclusion"] = check.state == kRegressed ? "neutral" : "action_required";
    if (settings_.is_blocking) run["conclusion"] = "failure";
    if (check.state == kCancelled) run["conclusion"] = "cancelled";
    if (check.state == kClear) run["conclusion"] = "success";
  }
  if (id != 0) {
    const absl::Status updated = Write("PATCH", fmt::format("check-runs/{}", id), run).status();
    if (updated.ok()) return id;
    if (!absl::IsNotFound(updated)) return updated;
  }
  run["head_sha"] = check.commit;
  ASSIGN_OR_RETURN(const json made, Write("POST", "check-runs", run));
  return NumberAt(made, "id");
}

absl::Status Repository::PostStatus(const Check& check) {
  // A status has no neutral state.
  const bool is_advice = check.state == kRegressed && !settings_.is_blocking;
  const char* state = "error";
  if (check.state == kQueued || check.state == kRunning) state = "pending";
  if (check.state == kRegressed) state = "failure";
  if (check.state == kClear || is_advice) state = "success";
  std::string description = (is_advice ? "Advisory: " : "") + check.title;
  // GitHub refuses characters of four bytes here.
  for (size_t at = 0;
       (at = description.find_first_of("\xF0\xF1\xF2\xF3\xF4", at)) != std::string::npos;)
    description.erase(at, 3).at(at) = '?';
  return Write("POST", "statuses/" + check.commit,
               {{"state", state},
                {"context", check.name},
                {"description", Shorten(description, kMaxDescriptionLength, 0)},
                {"target_url", check.page}})
      .status();
}

}  // namespace bench::github
