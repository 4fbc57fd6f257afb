#pragma once

#include <deque>

#include "controller/github/command.h"
#include "controller/github/context.h"

namespace bench::github {

// Asks GitHub about a comment's author and pull request. Turns the comment into an order with the
// head of this moment, an asked, or a reply that says why not.
class Triage {
 public:
  explicit Triage(const Context& context) : context_(context) {}
  absl::Status Decide(const record::Comment& comment);

 private:
  absl::Status Conclude(const record::Comment& comment, const std::string& outcome,
                        const std::function<void(GithubRecords&)>& follow_up = {}) const;
  absl::Status TurnAway(const record::Comment& comment, const PullRequest& pull,
                        const absl::Status& check);
  absl::Status Accept(const record::Comment& comment, const Command& command,
                      const PullRequest& pull) const;

  const Context& context_;
  std::deque<Stopwatch> refusals_;  // Of the last hour.
};

}  // namespace bench::github
