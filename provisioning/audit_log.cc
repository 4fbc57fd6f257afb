#include "provisioning/audit_log.h"

#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/utc.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr const char* kAuditVersion = "1";
constexpr size_t kMaxBytes = 64 * kMiB;

std::string HashOf(AuditLog::Fields entry) {
  entry.erase("hash");
  return Sha256(json(entry).dump());
}

}  // namespace

absl::StatusOr<AuditLog> AuditLog::Open(const fs::path& file, Fields common) {
  AuditLog log;
  log.file_ = file;
  log.common_ = std::move(common);
  if (!Exists(file)) return log;
  ASSIGN_OR_RETURN(log.text_, ReadFile(file, kMaxBytes));
  const absl::Status read = ForEachJsonLine(file, log.text_, [&](const json& line) {
    if (!line.is_object() || !std::ranges::all_of(line, &json::is_string))
      return BadInput("that is no entry");
    auto entry = line.get<Fields>();
    if (entry["version"] != kAuditVersion)
      return BadInput("the entry is not of version {}. Is it from a newer release?", kAuditVersion);
    if (entry["previous"] != log.LastHash() || entry["hash"] != HashOf(entry))
      return BadInput("the chain of hashes is broken");
    log.entries_.push_back(std::move(entry));
    return absl::OkStatus();
  });
  if (!read.ok())
    return Failure(
        "{}. The audit log was changed. Restore it, or keep it as evidence under another name.",
        Message(read));
  if (!log.text_.empty() && !log.text_.ends_with('\n')) log.text_ += '\n';
  return log;
}

absl::Status AuditLog::Add(const std::string& event, Fields fields) {
  fields.insert(common_.begin(), common_.end());
  for (auto& [name, value] : fields) value = Printable(value);
  fields.insert({{"version", kAuditVersion},
                 {"at", UtcText(absl::Now())},
                 {"event", event},
                 {"previous", LastHash()}});
  fields["hash"] = HashOf(fields);
  // Written whole, so that a crash leaves no half line.
  std::string text = text_ + json(fields).dump() + "\n";
  RETURN_IF_ERROR(WriteFile(file_, text));
  text_ = std::move(text);
  entries_.push_back(std::move(fields));
  return absl::OkStatus();
}

const AuditLog::Fields* AuditLog::Latest(const std::string& field, const std::string& value) const {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Fields& entry) {
    return entry.contains(field) && entry.at(field) == value;
  });
  return found == entries_.rend() ? nullptr : &*found;
}

}  // namespace bench
