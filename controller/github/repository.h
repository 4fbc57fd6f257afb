#pragma once

#include <nlohmann/json_fwd.hpp>

#include "controller/github/api.h"

namespace bench::github {

struct PullRequest {
  bool is_open = false;
  bool is_from_fork = true;
  std::string head;
  std::string base_branch;
};

struct WorkflowRun {
  int64_t id = 0;
  std::string title;
  bool is_running = false;  // Or else it waits for a machine.
};

struct WorkflowRuns {
  WorkflowRun own;
  std::vector<WorkflowRun> others;  // Of the same workflow, that have not ended. The oldest first.
};

struct Check {
  enum class State { kQueued, kRunning, kClear, kRegressed, kIncomplete, kCancelled };

  State state = State::kQueued;
  std::string name;
  std::string commit;
  std::string title;    // Plain text.
  std::string summary;  // Markdown.
  std::string page;
};

// What the bot reads and writes on GitHub. Errors are as Api's. Any thread may call it.
class Repository {
 public:
  using Visitor = std::function<void(const nlohmann::json& comment)>;

  Repository(const Settings& settings, Cancelled cancelled)
      : settings_(settings), api_(settings, std::move(cancelled)) {}

  bool IsKeepingQuiet() const { return api_.IsKeepingQuiet(); }

  absl::StatusOr<PullRequest> FindPull(int64_t number);
  // The one that brought the commit into this repository, or 0.
  absl::StatusOr<int64_t> FindMergedPull(const std::string& commit);
  absl::Status CheckIssueIsVisible(int64_t number);
  absl::StatusOr<bool> MayWrite(const std::string& login);
  // Of all issues and pull requests. With the `etag` of the last time, it visits none if none
  // changed.
  absl::Status VisitComments(absl::Time changed_since, std::string& etag, const Visitor& visit);
  // The id of our comment whose last line is `marker`, or 0. If our login is not known, only a
  // marker that `is_unique` counts.
  absl::StatusOr<int64_t> FindOwnComment(int64_t pull, const std::string& marker, bool is_unique);
  absl::StatusOr<WorkflowRuns> FindRunsBeside(int64_t run);

  absl::Status CancelRun(int64_t run);
  absl::Status React(int64_t comment);
  absl::StatusOr<int64_t> PostComment(int64_t pull, const std::string& body);
  absl::Status EditComment(int64_t comment, const std::string& body);
  // Updates the check run `id`, or else makes one. Gives its id.
  absl::StatusOr<int64_t> PutCheckRun(int64_t id, const Check& check);
  absl::Status PostStatus(const Check& check);

 private:
  std::string Url(const std::string& path) const;
  absl::StatusOr<nlohmann::json> Ask(const Request& request);
  absl::StatusOr<nlohmann::json> Write(const std::string& method, const std::string& path,
                                       const nlohmann::json& body);
  absl::Status VisitPages(std::string url, std::string& etag, const Visitor& visit);
  absl::StatusOr<std::string> OwnLogin();
  void NoteOwnLogin(const std::string& login);

  const Settings& settings_;
  Api api_;
  std::mutex mutex_;
  std::string own_login_;
};

}  // namespace bench::github
