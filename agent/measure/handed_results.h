// The results that one harness process has handed over (docs/projects.md).
#pragma once

#include <vector>

#include "agent/measure/answers.h"
#include "base/files.h"

namespace bench {

struct HandedResult {
  std::string hash;
  std::optional<TemporaryFolder> folder;  // If it has rows. The harness can't reach them there.

  fs::path rows() const { return folder.value().path() / "rows"; }
};

struct HandedResults {
  // Takes the answer's files out of `scratch`, while the process is stopped. A Failure reads on
  // from "The candidate".
  absl::Status Add(const Answer& answer, const fs::path& scratch);

  std::vector<HandedResult> distinct;
  std::optional<HandedResult> right;
  int count = 0;
  bool has_latest = false;  // Whether the last answer had a result.
  bool may_vary = false;
  std::map<std::string, std::string> traits;
};

}  // namespace bench
