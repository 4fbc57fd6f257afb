// Values in other programs' JSON. What is missing or of another type reads as empty.
#pragma once

#include <absl/time/time.h>

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

namespace bench {

// Follows `path`, such as "user.login".
const nlohmann::json& At(const nlohmann::json& object, std::string_view path);
std::string TextAt(const nlohmann::json& object, std::string_view path);
int64_t NumberAt(const nlohmann::json& object, std::string_view path);
std::optional<absl::Time> TimeAt(const nlohmann::json& object, std::string_view path);

}  // namespace bench
