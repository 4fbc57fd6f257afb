#pragma once

#include "base/subprocess.h"

namespace bench {

// Hides the passwords and tokens in URLs such as a proxy's, which tools print when they fail.
class SecretMask {
 public:
  SecretMask() = default;
  explicit SecretMask(const Environment& variables);

  void Add(const std::vector<std::string>& secrets);
  void Apply(std::string& text) const;
  // So many bytes at the end of a text may be the start of a secret.
  size_t longest() const { return secrets_.empty() ? 0 : secrets_.front().size(); }

 private:
  std::vector<std::string> secrets_;  // The longest first, since one may hold another.
};

}  // namespace bench
