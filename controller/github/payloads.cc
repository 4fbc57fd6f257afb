#include "controller/github/payloads.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "controller/github/command.h"

namespace bench::github {

using nlohmann::json;

std::optional<v1::github::Comment> CommandIn(const json& comment, int64_t pull) {
  v1::github::Comment found;
  found.set_id(NumberAt(comment, "id"));
  found.set_pull(pull);
  found.set_author(TextAt(comment, "user.login"));
  found.set_line(FirstLine(TextAt(comment, "body")));
  // A login goes into a URL. That of a bot ends in "[bot]".
  const bool is_person = TextAt(comment, "user.type") != "Bot" && IsMadeOf(found.author(), "-_");
  if (!is_person || found.id() <= 0 || pull <= 0 || !IsMeantForUs(found.line()))
    return std::nullopt;
  return found;
}

}  // namespace bench::github
