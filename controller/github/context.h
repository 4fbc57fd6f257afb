#pragma once

#include "base/text.h"
#include "controller/archive/dataset.h"
#include "controller/github/repository.h"
#include "controller/jobs/submitter.h"
#include "controller/queue/queue.h"
#include "controller/store/github_records.h"

namespace bench::github {

namespace record = v1::github;
// A command to cancel, or to show the queue. Its records are stored under the message's name.
using QueueCommand = record::Errand;
using State = GithubRecords::State;

// A new record about the same command.
template <typename Record>
Record FollowUpOf(const auto& earlier) {
  Record follow_up;
  follow_up.set_id(earlier.id());
  follow_up.set_pull(earlier.pull());
  return follow_up;
}

// What the parts of the bot share. It outlives them.
struct Context {
  // One transaction.
  absl::Status Transact(const std::function<void(GithubRecords&)>& work) const {
    return store.Transact([&](Tables& tables) {
      GithubRecords records(tables, Lowercase(settings.repository));
      work(records);
      return absl::OkStatus();
    });
  }
  absl::Status Save(const auto& changed, State state) const {
    return Transact([&](GithubRecords& records) { records.Put(changed, state); });
  }

  // Of the submission that a command makes.
  std::string QueueKey(int64_t comment) const {
    return fmt::format("github {} {}", Lowercase(settings.repository), comment);
  }
  std::string Page(int64_t job) const {
    if (!settings.page_of_run.empty()) return settings.page_of_run;
    return fmt::format("{}/jobs/{}", settings.public_url, job);
  }
  // Of the comment that a record stands for.
  absl::StatusOr<std::string> AuthorOf(int64_t id) const {
    std::optional<record::Comment> comment;
    RETURN_IF_ERROR(Transact(
        [&](GithubRecords& records) { comment = records.Find<record::Comment>(CommentOf(id)); }));
    return comment ? PrintableLine(comment->author()) : "";
  }
  absl::StatusOr<Profile> LoadProfile() const {
    return submitter.projects().Load(settings.project);
  }

  const Settings& settings;
  Store& store;
  archive::Dataset& dataset;
  Queue& queue;
  Submitter& submitter;
  Repository& repository;
  Cancelled is_stopping;
};

}  // namespace bench::github
