#pragma once

#include <atomic>
#include <mutex>

#include "controller/github/credentials.h"
#include "controller/github/rate_limit.h"

namespace bench::github {

// Calls GitHub's REST API, one call at a time and within its rate limits. Any thread may use it.
// No error holds a token, and no token goes to another host.
class Api {
 public:
  Api(const Settings& settings, Cancelled cancelled);

  // One try. An Outage may pass by itself or once the credentials are mended, and the call may have
  // taken effect. NotFound is a 404 or 410. Any other refusal is a Failure.
  absl::StatusOr<Response> Call(const Request& request);
  // While so, every call is an Outage.
  bool IsKeepingQuiet() const { return clock_.Seconds() < quiet_until_; }
  // Empty for a token.
  absl::StatusOr<std::string> AppLogin();

 private:
  absl::StatusOr<std::string> Token();
  absl::StatusOr<Response> Send(Request request, const std::string& bearer);
  absl::StatusOr<Response> InKnownVersion(const Request& request);
  absl::StatusOr<Response> FollowRedirects(Request request);
  absl::Time GithubNow() const;

  const Settings& settings_;
  Cancelled cancelled_;
  const Stopwatch clock_;
  std::atomic<double> quiet_until_ = 0;

  std::mutex mutex_;
  HttpClient client_;
  Credentials credentials_;
  Pace pace_;
  absl::Duration skew_;  // How far GitHub's clock is ahead of ours.
  int strikes_ = 0;
  bool names_version_ = true;
  absl::Status last_trouble_;
};

}  // namespace bench::github
