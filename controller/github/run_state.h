#pragma once

#include "controller/github/context.h"
#include "report/pull_request_comment.h"

namespace bench::github {

// Of a run's job. A run that was withdrawn counts as cancelled, though others may keep its job
// going.
absl::StatusOr<v1::JobStatus> StatusOf(const Context& context, const record::Run& run);
inline bool HasEnded(const v1::JobStatus& status) {
  return status.state() != v1::QUEUED && status.state() != v1::RUNNING;
}

// What a comment says of the job itself.
absl::StatusOr<CommentFacts> FactsOf(const Context& context, const v1::JobStatus& status);

// The one check that stands for a whole comparison.
inline constexpr const char* kCheckName = "delta-bench";

// All the jobs that one command took.
struct CommandState {
  struct Part {
    record::Run run;
    v1::JobStatus status;
  };
  enum class Missing { kNone, kToCome, kRefused };

  static absl::StatusOr<CommandState> Read(const Context& context, const record::Run& any);

  bool has_ended() const;
  // Changes when one of the jobs starts or ends.
  std::string Stage() const;
  // Of the job that decides the command's outcome, with the other beside it.
  absl::StatusOr<CommentFacts> Facts(const Context& context) const;

  std::vector<Part> parts;  // The first has the check.
  Missing second_job = Missing::kNone;
  std::string line;
};

// As one line of a comment.
CommentFacts::OtherJob Summarize(CommentFacts facts, const record::Run& run);

// Keeps the outcome of a post among the job's warnings, for as long as it is a failure. Returns it.
absl::Status NotePost(const Context& context, const record::Run& run, const std::string& subject,
                      const absl::Status& outcome);

}  // namespace bench::github
