// A job as a pull request's comment shows it (docs/reports.md).
#pragma once

#include "analysis/outcome.h"
#include "proto/services.pb.h"

namespace bench {

struct CommentFacts {
  struct OtherJob {
    int64_t job = 0;
    std::string page;
    std::string commit;
    std::string suite;
    std::string headline;             // With the marks of document.h.
    bool is_of_same_command = false;  // Or else it is an earlier one.
  };

  v1::Report report;  // While it runs, with only the cases that have regressed.
  v1::JobStatus status;
  std::string page;
  std::string newer_head;  // If the pull request has moved on.
  std::vector<std::string> log_end;
  std::vector<OtherJob> others;

  // Of the command, which may have taken another job too.
  Outcome outcome = Outcome::kIncomplete;
  std::string headline;        // If the report's would claim too much.
  bool is_narrow = false;      // It asked for some of the cases, or for another scale.
  std::string line_to_repeat;  // Once its jobs have ended.

  std::string ending;  // Markdown, which comes last as it is.
};

// Markdown that fits a comment. For that it drops whole cases, the least important first.
std::string RenderComment(const CommentFacts& facts);

}  // namespace bench
