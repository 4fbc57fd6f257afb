#include "controller/github/payloads.h"

#include <nlohmann/json.hpp>

#include "base/http_client.h"
#include "base/json_text.h"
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

absl::StatusOr<Delivery> Delivery::Read(const std::string& event, const std::string& content_type,
                                        const std::string& body) {
  const bool is_form = Lowercase(content_type).starts_with("application/x-www-form-urlencoded");
  const std::optional<std::string> field = is_form ? FormField(body, "payload") : std::nullopt;
  if (is_form && !field)
    return BadInput("The payload is not JSON: the form has no field `payload`");
  const absl::StatusOr<json> payload = ParseJson(field ? *field : body);
  if (!payload.ok()) return BadInput("The payload is not JSON: {}", Message(payload.status()));
  if (!payload->is_object()) return BadInput("The payload is not a JSON object.");

  // The event's name is not signed, so the payload must bear it out.
  Delivery delivery{TextAt(*payload, "repository.full_name")};
  const std::string action = TextAt(*payload, "action");
  if (event == "pull_request" && action == "synchronize")
    delivery.pushed_pull = NumberAt(*payload, "number");
  if (event == "issue_comment" && action == "created" &&
      At(*payload, "issue.pull_request").is_object())
    delivery.command = CommandIn(At(*payload, "comment"), NumberAt(*payload, "issue.number"));
  const json& check = Member(*payload, event);
  if ((event == "check_run" || event == "check_suite") && action == "rerequested" &&
      check.is_object() && IsMadeOf(TextAt(*payload, "sender.login"), "-_")) {
    delivery.rerun = Rerun{TextAt(*payload, "sender.login"), TextAt(check, "head_sha")};
    if (event == "check_run") delivery.rerun->check_run = NumberAt(check, "id");
  }
  return delivery;
}

}  // namespace bench::github
