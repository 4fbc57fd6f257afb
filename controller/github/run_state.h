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

// Keeps the outcome of a post among the job's warnings, for as long as it is a failure. Returns it.
absl::Status NotePost(const Context& context, const record::Run& run, const std::string& subject,
                      const absl::Status& outcome);

}  // namespace bench::github
