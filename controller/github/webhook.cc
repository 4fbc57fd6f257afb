#include "controller/github/webhook.h"

#include <absl/strings/escaping.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "controller/github/payloads.h"
#include "controller/github/threads.h"

namespace bench::github {
namespace {

using nlohmann::json;

// A comment and its pull request's description, both of the greatest length and escaped, take half.
constexpr uint64_t kMaxDeliveryBytes = 4 * kMiB;
// They mostly wait for the same transaction.
constexpr size_t kThreads = 32;

std::string Header(const HttpRequest& request, const std::string& name) {
  return request.headers.contains(name) ? request.headers.at(name) : "";
}

absl::StatusOr<json> Payload(const HttpRequest& request) {
  if (!Lowercase(Header(request, "content-type")).starts_with("application/x-www-form-urlencoded"))
    return ParseJson(request.body);
  if (const auto field = FormField(request.body, "payload")) return ParseJson(*field);
  return BadInput("the form has no field `payload`");
}

// Empty if the event is nothing to us. Its name is not signed, so the payload must bear it out.
Inbox::Change ChangeFor(const std::string& event, const json& payload) {
  const std::string action = TextAt(payload, "action");
  if (event == "pull_request" && action == "synchronize") {
    return [pull = NumberAt(payload, "number")](GithubRecords& records) {
      if (records.Find<record::Thread>(pull)) ReviseThread(records, pull);
    };
  }
  if (event != "issue_comment" || action != "created" ||
      !At(payload, "issue.pull_request").is_object())
    return {};
  const auto comment = CommandIn(At(payload, "comment"), NumberAt(payload, "issue.number"));
  if (!comment) return {};
  return [comment](GithubRecords& records) { records.Add(*comment); };
}

HttpReply Receive(const Settings& settings, Inbox& inbox, const HttpRequest& request) {
  if (!IsSigned(request.body, Header(request, "x-hub-signature-256"), settings.webhook_secret)) {
    return {
        401,
        "The signature is missing or wrong. Give the webhook the secret in webhook_secret_file.\n"};
  }
  const absl::StatusOr<json> payload = Payload(request);
  if (!payload.ok()) return {400, "The payload is not JSON: " + Message(payload.status()) + "\n"};
  if (!payload->is_object()) return {400, "The payload is not a JSON object.\n"};
  const std::string event = Header(request, "x-github-event");
  if (event == "ping") return {200, "pong\n"};
  if (Lowercase(TextAt(*payload, "repository.full_name")) != Lowercase(settings.repository)) {
    return {200, "Ignored: this controller serves " + settings.repository + ".\n"};
  }
  Inbox::Change change = ChangeFor(event, *payload);
  if (!change) return {200, "Ignored: it holds no command.\n"};
  if (inbox.Store(std::move(change)).ok()) return {202, "Stored.\n"};
  return {503, "The database is failing. Polling will find the comment later.\n"};
}

}  // namespace

bool IsSigned(const std::string& body, const std::string& header, const std::string& secret) {
  std::string digest(EVP_MD_get_size(EVP_sha256()), '\0');
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(body.data()), body.size(),
           reinterpret_cast<unsigned char*>(digest.data()), nullptr) == nullptr)
    return false;
  const std::string expected = "sha256=" + absl::BytesToHexString(digest);
  return header.size() == expected.size() &&
         CRYPTO_memcmp(header.data(), expected.data(), expected.size()) == 0;
}

HttpRoute WebhookRoute(const Settings& settings, Inbox& inbox) {
  return {.answer = [&](const HttpRequest& request) { return Receive(settings, inbox, request); },
          .threads = kThreads,
          .max_body_bytes = kMaxDeliveryBytes};
}

}  // namespace bench::github
