#include "base/yaml_file.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace bench {

absl::StatusOr<YamlMap> YamlMap::Load(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMiB));
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(text);
  } catch (const YAML::DeepRecursion& error) {
    return BadInput("{}: nested deeper than the limit of {} levels", file.string(), error.depth());
  } catch (const YAML::Exception& error) {
    return BadInput("{}:{}: not valid YAML: {}", file.string(), error.mark.line + 1,
                    PrintableLine(error.msg));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) return BadInput("{} is empty", file.string());
  if (documents.size() > 1 || !documents[0].IsMap()) {
    return BadInput("{} must be one YAML document of `key: value` lines", file.string());
  }
  return From(documents.data(), file, "");
}

absl::StatusOr<YamlMap> YamlMap::From(const YAML::Node* node, fs::path file, std::string prefix) {
  YamlMap map;
  map.file_ = std::move(file);
  map.prefix_ = std::move(prefix);
  if (node == nullptr) return map;
  std::set<std::string> seen;
  for (const auto& member : *node) {
    const std::string key = Lowercase(member.first.Scalar());
    if (!seen.insert(key).second) return map.Error(key, "appears twice. Keep one.");
    map.entries_.push_back(
        {key, member.first.Mark().line + 1, std::make_shared<YAML::Node>(member.second)});
  }
  return map;
}

const YAML::Node* YamlMap::Find(const std::string& key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found == entries_.end() || found->value->IsNull() ? nullptr : found->value.get();
}

std::string YamlMap::Where(const std::string& key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  const std::string line = found == entries_.end() ? "" : fmt::format(":{}", found->line);
  return fmt::format("{}{}: {}", file_.string(), line, Quote(prefix_ + key));
}

absl::Status YamlMap::Error(const std::string& key, const std::string& problem) const {
  return BadInput("{} {}", Where(key), problem);
}

std::vector<std::string> YamlMap::Keys() const {
  std::vector<std::string> keys;
  keys.reserve(entries_.size());
  for (const Entry& entry : entries_) keys.push_back(entry.key);
  return keys;
}

absl::Status YamlMap::AllowOnly(const std::vector<std::string>& known) const {
  for (const Entry& entry : entries_) {
    if (std::ranges::find(known, entry.key) == known.end()) {
      return Error(entry.key, "is an unknown key." + Suggestion(entry.key, known));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> YamlMap::Text(const std::string& key) const {
  const YAML::Node* node = Find(key);
  if (node == nullptr) return "";
  if (!node->IsScalar()) return Error(key, "must be text. Put it in quotes.");
  std::string text(Trim(node->Scalar()));
  if (Printable(text) != text) {
    return Error(key, "has a control character or is not UTF-8. Save the file as UTF-8.");
  }
  return text;
}

absl::StatusOr<std::string> YamlMap::RequiredText(const std::string& key) const {
  ASSIGN_OR_RETURN(std::string text, Text(key));
  if (text.empty()) return Error(key, "is required. Add it.");
  return text;
}

absl::StatusOr<std::vector<std::string>> YamlMap::TextList(const std::string& key) const {
  std::vector<std::string> list;
  const YAML::Node* node = Find(key);
  if (node == nullptr) return list;
  if (node->IsMap()) return Error(key, "must be a list, such as [a, b].");
  if (node->IsScalar()) list.push_back(node->Scalar());
  for (const auto& element : *node) {
    if (!element.IsScalar()) return Error(key, "must be a list of words, such as [a, b].");
    list.push_back(element.Scalar());
  }
  return list;
}

absl::StatusOr<YamlMap> YamlMap::Map(const std::string& key) const {
  const YAML::Node* node = Find(key);
  if (node != nullptr && !node->IsMap()) return Error(key, "must hold `key: value` lines.");
  return From(node, file_, prefix_ + key + ".");
}

absl::StatusOr<fs::path> YamlMap::Path(const std::string& key) const {
  ASSIGN_OR_RETURN(const std::string text, Text(key));
  if (text.empty()) return fs::path();
  std::error_code error;
  fs::path path = fs::weakly_canonical(fs::absolute(file_).parent_path() / text, error);
  if (error) return Error(key, "cannot be reached: " + error.message());
  return path;
}

}  // namespace bench
