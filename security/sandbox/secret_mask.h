#pragma once

#include <set>

#include "base/subprocess.h"

namespace bench {

// Hides secrets in text that is meant for people. It must not touch what a program reads.
class SecretMask {
 public:
  // Masking a shorter one would garble the text, and show by its gaps what it is.
  static constexpr size_t kShortest = 6;

  // Also its parts: each line, a URL's password, and the values in JSON or in KEY=VALUE pairs.
  void Add(const std::string& secret);
  // Only the passwords and tokens of the URLs among these values, such as a proxy's.
  void AddLoginsOf(const Environment& variables);
  // Leaves this name whole, even if a secret is part of it. To be called after those two.
  void Spare(const std::string& name);

  // Finds them also behind backslash or percent escapes, and where they were cut short.
  std::string Applied(std::string_view text) const;

 private:
  void AddExactly(const std::string& secret);
  void AddLogins(const std::string& text);

  std::set<std::string> secrets_;
  std::set<std::string> spared_;
};

}  // namespace bench
