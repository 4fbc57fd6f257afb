// Storage options, as delta-rs takes them. No error quotes a value, since it may be a secret.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace bench {

// Whether an option or a variable seems to hold a password, a token or the like.
bool LooksSecret(const std::string& key, const std::string& value);

class StorageOptions {
 public:
  // Each text has one KEY=VALUE on each line that is not blank. Keys match in any letter case, and
  // the last one counts.
  static absl::StatusOr<StorageOptions> Parse(const std::vector<std::string>& texts);

  // The value of the first of these keys that has one. They are in lower case.
  std::string Find(const std::vector<std::string>& keys) const;
  void Set(const std::string& key, const std::string& value);
  void Erase(const std::string& key) { std::erase_if(pairs_, IsKey(key)); }
  void Add(const StorageOptions& others);

  // Adds what this process's variables say of that backend, as its own tools would take it. A
  // login counts only as a whole, and only if the options have none.
  void AddUsualVariables(const std::string& backend);

  // Those whose keys look like a credential's, or all the others.
  StorageOptions Credentials() const { return Select(true); }
  StorageOptions Public() const { return Select(false); }
  // Bad input if there is a credential. `mend` is a sentence.
  absl::Status RefuseCredentials(const std::string& mend) const;
  // Replaces the path of a Google service account by its content, since no sandbox has the file.
  absl::Status InlineKeyFile();

  std::vector<std::string> Lines() const;
  std::vector<std::string> Values() const;

 private:
  using Pair = std::pair<std::string, std::string>;
  static std::function<bool(const Pair&)> IsKey(const std::string& key);
  StorageOptions Select(bool credentials) const;

  std::vector<Pair> pairs_;
};

}  // namespace bench
