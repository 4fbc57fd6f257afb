#pragma once

#include <absl/time/time.h>

#include "base/http_client.h"
#include "base/stopwatch.h"
#include "controller/github/settings.h"

namespace bench::github {

// The token for calls to the repository: the operator's, or one of the App's installation.
class Credentials {
 public:
  // Makes a call with that bearer token, and gives the body of a success.
  using Caller =
      std::function<absl::StatusOr<std::string>(const Request&, const std::string& bearer)>;

  explicit Credentials(const Settings& settings) : settings_(settings) {}

  absl::StatusOr<std::string> Token(const Caller& call, absl::Time github_now);
  // After a 401, so that the next call gets another.
  void NoteRejected();
  // The App's login, once it has had a token.
  const std::string& app_login() const { return app_login_; }

 private:
  absl::StatusOr<std::string> SignedClaim(absl::Time github_now) const;

  const Settings& settings_;
  std::string token_;
  absl::Time expiry_;
  Stopwatch age_;
  std::string app_login_;
};

}  // namespace bench::github
