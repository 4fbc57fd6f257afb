#include "controller/github/api.h"

#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/json_path.h"
#include "base/json_text.h"
#include "base/log.h"
#include "base/pause.h"
#include "base/text.h"

namespace bench::github {
namespace {

constexpr int kMaxRedirects = 5;
constexpr const char* kApiVersion = "2026-03-10";

absl::Status Judge(const Request& request, const Response& response, const std::string& bearer) {
  if (response.status / 100 == 2 || response.status == 304) return absl::OkStatus();
  const std::string said = TextAt(ParseJson(response.body).value_or(nlohmann::json()), "message");
  const std::string message =
      fmt::format("GitHub answered {} to {} {}", response.status, request.method,
                  Quote(request.url.substr(0, request.url.find('?')))) +
      (said.empty() ? "" : ": " + Quote(absl::StrReplaceAll(said, {{bearer, "***"}})));
  if (response.status == 401)
    return Outage("{}. Check the token, or the App's id and key.", message);
  if (response.status >= 500 || response.status == 408 || IsRateLimited(response))
    return Outage("{}", message);
  if (response.status == 404 || response.status == 410) return absl::NotFoundError(message);
  return Failure("{}", message);
}

}  // namespace

Api::Api(const Settings& settings, Cancelled cancelled)
    : settings_(settings),
      cancelled_(std::move(cancelled)),
      client_(cancelled_),
      credentials_(settings) {}

absl::Time Api::GithubNow() const { return absl::Now() + skew_; }

absl::StatusOr<Response> Api::FollowRedirects(Request request) {
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    if (Origin::Of(request.url) != Origin::Of(settings_.api_url)) {
      return Failure("GitHub pointed to another host than that of api_url, which gets no token.");
    }
    RETURN_IF_ERROR(Pause(pace_.Book(request.method != "GET", clock_.Seconds()), cancelled_));
    ASSIGN_OR_RETURN(Response response, client_.Send(request));
    if (response.status / 100 != 3 || response.redirect.empty()) return response;
    request.url = response.redirect;
  }
  return Failure("GitHub redirected more than {} times.", kMaxRedirects);
}

absl::StatusOr<Response> Api::InKnownVersion(const Request& request) {
  if (!names_version_) return FollowRedirects(request);
  Request versioned = request;
  versioned.headers.push_back(fmt::format("X-GitHub-Api-Version: {}", kApiVersion));
  ASSIGN_OR_RETURN(const Response first, FollowRedirects(std::move(versioned)));
  // 400 from a server that does not have the version yet, and 410 once GitHub has ended it.
  if (first.status != 400 && first.status != 410) return first;
  ASSIGN_OR_RETURN(Response second, FollowRedirects(request));
  if (second.status / 100 != 2) return second;
  Log("GitHub does not serve version {} of its API, so its default version is used", kApiVersion);
  names_version_ = false;
  return second;
}

absl::StatusOr<Response> Api::Send(Request request, const std::string& bearer) {
  if (IsKeepingQuiet())
    return Outage("{}",
                  last_trouble_.ok() ? "GitHub's rate limit is used up" : Message(last_trouble_));
  request.headers.insert(request.headers.end(),
                         {"Authorization: Bearer " + bearer, "Accept: application/vnd.github+json",
                          "Content-Type: application/json", "User-Agent: delta-bench"});
  absl::StatusOr<Response> response = InKnownVersion(request);
  last_trouble_ = response.ok() ? Judge(request, *response, bearer) : response.status();
  double quiet = absl::IsUnavailable(last_trouble_) ? 1 : 0;
  if (response.ok()) {
    if (const auto date = DateOf(*response)) skew_ = *date - absl::Now();
    quiet = std::max(quiet, SecondsToKeepQuiet(*response, strikes_, GithubNow()));
    // Reads may pass while writes are limited, so only a write shows that the limit has lifted.
    if (IsRateLimited(*response)) ++strikes_;
    if (last_trouble_.ok() && request.method != "GET") strikes_ = 0;
    if (response->status == 401) credentials_.NoteRejected();
  }
  quiet_until_ = clock_.Seconds() + quiet;
  RETURN_IF_ERROR(last_trouble_);
  return response;
}

absl::StatusOr<std::string> Api::Token() {
  const auto call = [&](const Request& request,
                        const std::string& bearer) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(Response response, Send(request, bearer));
    return std::move(response.body);
  };
  absl::StatusOr<std::string> token = credentials_.Token(call, GithubNow());
  if (token.ok() || absl::IsCancelled(token.status())) return token;
  // Whatever the cause, it says nothing about the call that needed the token.
  return Outage("{}{}", Message(token.status()),
                absl::IsNotFound(token.status()) ? ". Install the App on the repository." : "");
}

absl::StatusOr<Response> Api::Call(const Request& request) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const std::string token, Token());
  return Send(request, token);
}

absl::StatusOr<std::string> Api::AppLogin() {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(Token().status());
  return credentials_.app_login();
}

}  // namespace bench::github
