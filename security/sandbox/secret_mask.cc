#include "security/sandbox/secret_mask.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/text.h"

namespace bench {

SecretMask::SecretMask(const Environment& variables) {
  for (const auto& [name, urls] : variables) {
    for (const std::string& url : Split(urls, ' ')) {
      const size_t scheme_end = url.find("://");
      const std::string rest = scheme_end == std::string::npos ? url : url.substr(scheme_end + 3);
      const size_t login_end = rest.rfind('@', rest.find('/'));
      if (login_end == std::string::npos) continue;
      const std::string login = rest.substr(0, login_end);
      // Without a colon, the login is a token.
      Add({login.substr(login.find(':') + 1)});
    }
  }
}

void SecretMask::Add(const std::vector<std::string>& secrets) {
  // Masking a shorter one would garble the log, and show by its gaps what it is.
  constexpr size_t kShortest = 6;
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortest) secrets_.push_back(secret);
  }
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

void SecretMask::Apply(std::string& text) const {
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, "***"}}, &text);
}

}  // namespace bench
