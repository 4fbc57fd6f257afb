// GitHub's JSON, as far as the bot reads it. What is missing or of another type reads as empty.
#pragma once

#include <absl/time/time.h>

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "proto/github.pb.h"

namespace bench::github {

// Follows `path`, such as "user.login".
const nlohmann::json& At(const nlohmann::json& object, std::string_view path);
std::string TextAt(const nlohmann::json& object, std::string_view path);
int64_t NumberAt(const nlohmann::json& object, std::string_view path);
std::optional<absl::Time> TimeAt(const nlohmann::json& object, std::string_view path);

// Nothing unless a person wrote it, and it is or nearly is a command.
std::optional<v1::github::Comment> CommandIn(const nlohmann::json& comment, int64_t pull);

}  // namespace bench::github
