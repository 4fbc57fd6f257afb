#include "provisioning/key_rotation.h"

#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/http_client.h"
#include "base/json_path.h"
#include "base/json_text.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/utc.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr const char* kStoreStep =
    "Put the new key wherever the old one is used, such as CI's secret VULTR_API_KEY.";
constexpr const char* kRetireStep = "Then delete the old key in Vultr's console, under API Access.";
constexpr const char* kAccessStep =
    "Check there that the access control list holds only the networks of VULTR_API_ALLOWED_CIDRS, "
    "and that no key is left that you don't know.";

bool IsKeyLike(const std::string& text) { return text.size() <= 1000 && IsMadeOf(text, "-_"); }

absl::StatusOr<json> Call(const KeyRotation& rotation, const std::string& key, Request request) {
  const std::string what = request.method + " " + request.url;
  request.url = rotation.api_url + request.url;
  request.headers = {"Authorization: Bearer " + key, "Content-Type: application/json"};
  ASSIGN_OR_RETURN(const Response response, HttpClient(rotation.cancelled).Send(request));
  json body = ParseJson(response.body).value_or(json());
  if (response.status / 100 == 2) return body;
  const std::string message =
      fmt::format("Vultr answered {} to {}: {}", response.status, what,
                  Quote(absl::StrReplaceAll(TextAt(body, "error"), {{key, "***"}})));
  if (response.status == 401) return absl::UnauthenticatedError(message);
  return response.status == 404 ? absl::NotFoundError(message) : Failure("{}", message);
}

absl::Status MakeKey(const KeyRotation& rotation, const std::string& old_id, AuditLog& audit) {
  if (!IsKeyLike(rotation.old_key)) return BadInput("set VULTR_API_KEY to the key that is in use.");
  // Vultr shows a key once, so the file must be known to be writable.
  RETURN_IF_ERROR(WriteFile(rotation.new_key_file, "", Readers::kOwner));
  const json wanted = {{"name", "delta-bench " + UtcText(absl::Now())}, {"expire", false}};
  ASSIGN_OR_RETURN(const json made,
                   Call(rotation, rotation.old_key, {"POST", "/v2/apikeys", wanted.dump()}));
  const std::string key = TextAt(made, "api_key.api_key");
  if (!IsKeyLike(key))
    return Failure(
        "Vultr's answer has no key. Make one in its console, put it in {}, and run this again.",
        rotation.new_key_file.string());
  RETURN_IF_ERROR(WriteFile(rotation.new_key_file, key + "\n", Readers::kOwner));
  const std::string id = PrintableLine(TextAt(made, "api_key.id"));
  rotation.say(fmt::format("Made a key, whose id is {}, and saved it in {}", id,
                           rotation.new_key_file.string()));
  return audit.Add("key made", {{"key_id", id}, {"key_sha256", Sha256(key)}, {"replaces", old_id}});
}

absl::StatusOr<std::string> ReadKey(const fs::path& file) {
  if (!Exists(file)) return "";
  ASSIGN_OR_RETURN(const std::string text, ReadText(file));
  std::string key(Trim(text));
  if (key.empty() || IsKeyLike(key)) return key;
  return BadInput("{} holds something else than a key. Name another file.", file.string());
}

absl::Status Store(const std::string& command, const std::string& key) {
  ASSIGN_OR_RETURN(Pipe input, Pipe::Create());
  if (write(input.write_end.get(), key.data(), key.size()) < 0)
    return SystemError("pass the key on");
  input.write_end.Close();
  // Its output could show the key.
  ASSIGN_OR_RETURN(Child child,
                   Child::Start({{"sh", "-c", command}}, {input.read_end.get(), -1, -1}));
  const int status = child.Wait();
  if (status == 0) return absl::OkStatus();
  return Failure(
      "the command of --store-with {}, so the old key stays. Try it by hand, and run this again.",
      DescribeExit(status));
}

// The id that the log has for a key that an earlier rotation made.
std::string LoggedId(const AuditLog& audit, const std::string& key) {
  const AuditLog::Fields* made = audit.Latest("key_sha256", Sha256(key));
  return made == nullptr ? "" : made->at("key_id");
}

std::string UnretiredBefore(const AuditLog& audit, const std::string& key) {
  const AuditLog::Fields* made = audit.Latest("key_sha256", Sha256(key));
  return made == nullptr || audit.Latest("retired_id", made->at("replaces")) != nullptr
             ? ""
             : made->at("replaces");
}

absl::Status Probe(const KeyRotation& rotation, const std::string& key) {
  return Call(rotation, key, {"GET", "/v2/instances?per_page=1"}).status();
}

absl::Status Retire(const KeyRotation& rotation, const std::string& id,
                    const std::string& new_key) {
  const absl::Status deleted = Call(rotation, new_key, {"DELETE", "/v2/apikeys/" + id}).status();
  if (!absl::IsNotFound(deleted)) RETURN_IF_ERROR(deleted);
  if (const absl::Status works = Probe(rotation, new_key); !works.ok()) {
    return Failure("the new key fails after {} was deleted. Was that its own id? {}", Quote(id),
                   Message(works));
  }
  if (!IsKeyLike(rotation.old_key) || rotation.old_key == new_key) return absl::OkStatus();
  absl::Status old = Probe(rotation, rotation.old_key);
  if (old.ok())
    return Failure("the old key still works, so {} is not its id. Delete it in Vultr's console.",
                   Quote(id));
  return absl::IsUnauthenticated(old) ? absl::OkStatus() : old;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> KeyRotation::Run(AuditLog& audit) const {
  if (new_key_file.empty()) {
    return std::vector<std::string>{
        "Run this with --new-key-file FILE, which makes a key and verifies it. Add --store-with "
        "and --old-key-id to have the next two done too.",
        kStoreStep, kRetireStep, kAccessStep};
  }
  std::string old_id = old_key_id.empty() ? LoggedId(audit, old_key) : old_key_id;
  if (!old_id.empty() && !IsKeyLike(old_id))
    return BadInput("--old-key-id must be the id that Vultr lists for the key.");
  ASSIGN_OR_RETURN(std::string key, ReadKey(new_key_file));
  if (key.empty()) {
    RETURN_IF_ERROR(MakeKey(*this, old_id, audit));
    ASSIGN_OR_RETURN(key, ReadKey(new_key_file));
  }
  // The store step of a run that broke off has already made it the key in use.
  const std::string unretired = key == old_key ? UnretiredBefore(audit, key) : "";
  if (!unretired.empty()) old_id = unretired;
  if ((key == old_key && unretired.empty()) ||
      (!old_id.empty() && old_id == LoggedId(audit, key))) {
    return BadInput(
        "{} holds the key that would be retired. For another rotation, name another file.",
        new_key_file.string());
  }
  const absl::Status verified = Probe(*this, key);
  if (!verified.ok())
    return Failure("the new key does not work, so the old one stays. {}", Message(verified));
  say("The new key works");
  RETURN_IF_ERROR(audit.Add("key verified"));
  if (store_command.empty()) return std::vector<std::string>{kStoreStep, kRetireStep, kAccessStep};

  RETURN_IF_ERROR(Store(store_command, key));
  say("Stored the new key");
  const std::string tidy = "Remove " + new_key_file.string() + ".";
  if (old_id.empty()) return std::vector<std::string>{kRetireStep, kAccessStep, tidy};
  RETURN_IF_ERROR(Retire(*this, old_id, key));
  say("Retired the old key");
  RETURN_IF_ERROR(audit.Add("key retired", {{"retired_id", old_id}}));
  return std::vector<std::string>{kAccessStep, tidy};
}

}  // namespace bench
