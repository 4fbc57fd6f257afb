#pragma once

#include "base/git.h"
#include "proto/job.pb.h"

namespace bench {

// Adds the source files that differ between the two trees, with the functions that they define in
// the candidate. Of a very large change, it takes the first files.
absl::Status AddChangedFiles(const Git& mirror, const std::string& base_tree,
                             const std::string& candidate_tree, v1::Explaining& explaining);

}  // namespace bench
