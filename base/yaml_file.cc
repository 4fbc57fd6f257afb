#include "base/yaml_file.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/text.h"

namespace bench {
namespace {

// Sees a file before any node is built. An alias counts as all that it stands for.
class YamlBounds final : public YAML::EventHandler {
 public:
  // The library reads all of a line's brackets ahead, before it reports the first.
  static void Check(const std::string& text) {
    const auto opens = [](char c) { return c == '[' || c == '{' || c == ','; };
    if (std::cmp_greater(std::ranges::count_if(text, opens), kMostValues))
      throw YAML::Exception(
          {}, fmt::format(
                  "with over {} brackets and commas, it is longer or nested deeper than the limit",
                  kMostValues));
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (YamlBounds bounds; parser.HandleNextDocument(bounds);) {
    }
  }

  // At a stray comma, the library would start one empty document after another, for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw YAML::Exception(mark, "a character is out of place, such as a stray comma");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    OnScalar(mark, "", anchor, "");
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor))
      throw YAML::Exception(mark, "an alias is inside its own anchor");
    Add(mark, anchors_[anchor]);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    Add(mark, anchors_[anchor] = {1, value.size()});
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    if (open_.size() == kMostLevels)
      throw YAML::Exception(mark,
                            fmt::format("nested deeper than the limit of {} levels", kMostLevels));
    open_.emplace_back(anchor, total_);
    Add(mark, {1, 0});
  }
  void OnSequenceEnd() override {
    const auto [anchor, before] = open_.back();
    anchors_[anchor] = {total_.values - before.values, total_.bytes - before.bytes};
    open_.pop_back();
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    OnSequenceStart(mark, tag, anchor, style);
  }
  void OnMapEnd() override { OnSequenceEnd(); }

 private:
  static constexpr size_t kMostLevels = 32;
  static constexpr size_t kMostValues = 50'000;
  static constexpr size_t kMostBytes = 4 * kMiB;

  struct Extent {
    size_t values = 0;
    size_t bytes = 0;
  };

  void Add(const YAML::Mark& mark, Extent more) {
    total_ = {total_.values + more.values, total_.bytes + more.bytes};
    if (total_.values > kMostValues || total_.bytes > kMostBytes) {
      throw YAML::Exception(mark, fmt::format("over the limit of {} values or {} MiB, with aliases",
                                              kMostValues, kMostBytes / kMiB));
    }
  }

  int document_start_ = -1;
  Extent total_;
  std::map<YAML::anchor_t, Extent> anchors_;
  std::vector<std::pair<YAML::anchor_t, Extent>> open_;
};

}  // namespace

absl::StatusOr<YamlMap> YamlMap::Load(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMiB));
  std::vector<YAML::Node> documents;
  try {
    YamlBounds::Check(text);
    documents = YAML::LoadAll(text);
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

absl::StatusOr<bool> YamlMap::Switch(const std::string& key) const {
  const YAML::Node* node = Find(key);
  bool is_on = false;
  if (node == nullptr || YAML::convert<bool>::decode(*node, is_on)) return is_on;
  return Error(key, "must be true or false.");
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
