// What the bot tells a merged pull request (docs/operating.md).
#pragma once

#include "proto/history.pb.h"

namespace bench {

struct ConfirmedRegression {
  v1::history::Change change;
  v1::Report report;  // Of the change's job, with its explanations. It may be empty.
  std::string page;
};

// Markdown that fits a comment. `found` has the worst first.
std::string RenderAnnouncement(const std::string& commit,
                               const std::vector<ConfirmedRegression>& found);

}  // namespace bench
