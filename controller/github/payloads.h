#pragma once

#include "base/json_path.h"
#include "proto/github.pb.h"

namespace bench::github {

// Nothing unless a person wrote it, and it is or nearly is a command.
std::optional<v1::github::Comment> CommandIn(const nlohmann::json& comment, int64_t pull);

}  // namespace bench::github
