// What may differ between the sides, besides their refs (docs/own-work.md).
#pragma once

#include "flags/command_line.h"
#include "proto/job.pb.h"

namespace bench {

std::vector<Option> WithSideOptions(std::vector<Option> own);
// All but the variables.
absl::Status ReadSides(const Arguments& arguments, v1::JobKind kind, v1::Work& work);

}  // namespace bench
