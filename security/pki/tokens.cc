#include "security/pki/tokens.h"

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/utc.h"
#include "proto/message_json.h"
#include "security/pki/authority.h"

namespace bench {
namespace {

constexpr int kTokenFileVersion = 1;

v1::Token ReadToken(const fs::path& file) {
  const std::string text = ReadFile(file, kMiB).value_or("");
  v1::Token record;
  if (Member(ParseJson(text).value_or(nullptr), "version") != kTokenFileVersion ||
      !MessageFromJson(text, record).ok())
    record.Clear();
  record.set_name(PrintableLine(file.stem().string()));
  return record;
}

}  // namespace

std::string Tokens::Make(v1::Token& record) {
  // The prefix lets a person or a scanner tell what has leaked.
  std::string token = "dbt_" + RandomKey();
  record.set_sha256(Sha256(token));
  return token;
}

absl::Status Tokens::Add(v1::Token record, absl::Time now) const {
  RETURN_IF_ERROR(Authority::CheckName(record.name()));
  if (record.sha256().size() != Sha256("").size() || record.sha256() == Sha256(""))
    return BadInput("a token needs its SHA-256.");
  static std::mutex adding;
  const std::lock_guard lock(adding);
  const fs::path file = FileOf(record.name());
  if (Exists(file)) {
    if (ReadToken(file).sha256() == record.sha256()) return absl::OkStatus();
    return BadInput("the token {} already exists. Choose another name, or revoke it first.",
                    Quote(record.name()));
  }
  if (All().size() >= kMost)
    return BadInput("there are {} tokens, which is the limit. Revoke some.", kMost);
  record.set_added_at(UtcText(now));
  ASSIGN_OR_RETURN(nlohmann::json json, ParseJson(MessageToJson(record)));
  json["version"] = kTokenFileVersion;
  return WriteFile(file, json.dump() + "\n", Readers::kOwner);
}

absl::Status Tokens::Revoke(const std::string& name) const {
  RETURN_IF_ERROR(Authority::CheckName(name));
  if (Exists(FileOf(name))) return RemoveTree(FileOf(name));
  std::vector<std::string> names;
  for (const v1::Token& record : All()) names.push_back(record.name());
  return BadInput("there is no token {}.{} `benchctl token list` lists them.", Quote(name),
                  Suggestion(name, names));
}

std::vector<v1::Token> Tokens::All() const {
  std::vector<v1::Token> records;
  std::error_code none_yet;
  for (const auto& entry : fs::directory_iterator(folder_, none_yet)) {
    if (entry.path().extension() == ".json") records.push_back(ReadToken(entry.path()));
  }
  std::ranges::sort(records, {}, &v1::Token::name);
  return records;
}

std::optional<v1::Token> Tokens::Find(const std::string& token) const {
  // By its digest, so that the time taken says nothing of a token.
  const std::vector<v1::Token> records = All();
  const auto found = std::ranges::find(records, Sha256(token), &v1::Token::sha256);
  return found == records.end() ? std::nullopt : std::optional(*found);
}

}  // namespace bench
