// Settings files. Keys match in any letter case, and an unknown or repeated key is an error.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"

namespace YAML {
class Node;
}

namespace bench {

// One mapping of a YAML file. Errors name the file, the line and the key.
class YamlMap {
 public:
  // At most 1 MiB, 50,000 values and 32 levels.
  static absl::StatusOr<YamlMap> Load(const fs::path& file);

  // In lower case, in the file's order.
  std::vector<std::string> Keys() const;
  bool Has(const std::string& key) const {
    return std::ranges::count(entries_, key, &Entry::key) > 0;
  }
  absl::Status AllowOnly(const std::vector<std::string>& known) const;

  // These give an empty value where the key is absent or null. Text is trimmed.
  absl::StatusOr<std::string> Text(const std::string& key) const;
  absl::StatusOr<bool> Switch(const std::string& key) const;
  absl::StatusOr<std::vector<std::string>> TextList(const std::string& key) const;
  absl::StatusOr<YamlMap> Map(const std::string& key) const;
  // A relative path starts at the file's folder.
  absl::StatusOr<fs::path> Path(const std::string& key) const;

  absl::StatusOr<std::string> RequiredText(const std::string& key) const;
  // "FILE:LINE: KEY".
  std::string Where(const std::string& key) const;
  // Bad input, as "FILE:LINE: KEY `problem`".
  absl::Status Error(const std::string& key, const std::string& problem) const;

 private:
  struct Entry {
    std::string key;
    int line;
    std::shared_ptr<const YAML::Node> value;
  };

  static absl::StatusOr<YamlMap> From(const YAML::Node* node, fs::path file, std::string prefix);
  const YAML::Node* Find(const std::string& key) const;

  fs::path file_;
  std::string prefix_;  // The keys above, as in "releases.pypi.".
  std::vector<Entry> entries_;
};

}  // namespace bench
