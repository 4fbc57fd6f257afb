#pragma once

#include <string>

#include "proto/job.pb.h"

namespace bench {

// Whether a sampled function is in a file that the change touched. Optimised builds have no
// debug information, so without a `file`, that goes by the names that those files define and, for
// Rust, by their modules.
bool IsInChangedFile(const std::string& name, const std::string& file,
                     const v1::Explaining& explaining);

}  // namespace bench
