#include "controller/github/payloads.h"

#include <absl/strings/ascii.h>

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "controller/github/command.h"

namespace bench::github {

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

std::optional<v1::github::Comment> CommandIn(const json& comment, int64_t pull) {
  v1::github::Comment found;
  found.set_id(NumberAt(comment, "id"));
  found.set_pull(pull);
  found.set_author(TextAt(comment, "user.login"));
  found.set_line(FirstLine(TextAt(comment, "body")));
  // A login goes into a URL. That of a bot ends in "[bot]".
  const bool is_person = TextAt(comment, "user.type") != "Bot" && !found.author().empty() &&
                         std::ranges::all_of(found.author(), [](char c) {
                           return absl::ascii_isalnum(c) || c == '-' || c == '_';
                         });
  if (!is_person || found.id() <= 0 || pull <= 0 || !IsMeantForUs(found.line()))
    return std::nullopt;
  return found;
}

}  // namespace bench::github
