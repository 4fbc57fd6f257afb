#include "base/json_path.h"

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"

namespace bench {

using nlohmann::json;

const json& At(const json& object, std::string_view path) {
  const json* found = &object;
  for (const std::string& key : Split(path, '.')) found = &Member(*found, key);
  return *found;
}

std::string TextAt(const json& object, std::string_view path) {
  const json& value = At(object, path);
  return value.is_string() ? value.get<std::string>() : "";
}

int64_t NumberAt(const json& object, std::string_view path) {
  const json& value = At(object, path);
  return value.is_number_integer() ? value.get<int64_t>() : 0;
}

std::optional<absl::Time> TimeAt(const json& object, std::string_view path) {
  absl::Time time;
  if (!absl::ParseTime("%Y-%m-%dT%H:%M:%E*S%Ez", TextAt(object, path), &time, nullptr))
    return std::nullopt;
  return time;
}

}  // namespace bench
