#include "controller/github/credentials.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>

#include "base/json_path.h"
#include "base/json_text.h"
#include "security/pki/signature.h"

namespace bench::github {
namespace {

using nlohmann::json;

// A new token may be rejected for about five seconds.
constexpr double kSecondsToTakeEffect = 6;
constexpr absl::Duration kRenewalMargin = absl::Minutes(5);

}  // namespace

absl::StatusOr<std::string> Credentials::SignedClaim(absl::Time github_now) const {
  const int64_t now = absl::ToUnixSeconds(github_now);
  const json claim = {{"iss", settings_.app_id}, {"iat", now - 60}, {"exp", now + 300}};
  const std::string text = absl::WebSafeBase64Escape(R"({"alg":"RS256","typ":"JWT"})") + "." +
                           absl::WebSafeBase64Escape(claim.dump());
  ASSIGN_OR_RETURN(const std::string signature, Sign(settings_.private_key, text));
  return text + "." + absl::WebSafeBase64Escape(signature);
}

absl::StatusOr<std::string> Credentials::Token(const Caller& call, absl::Time github_now) {
  // Read each time, so that it can be replaced without a restart.
  if (settings_.app_id.empty()) return ReadToken(settings_.token_file);
  if (!token_.empty() && github_now < expiry_ - kRenewalMargin) return token_;

  ASSIGN_OR_RETURN(const std::string claim, SignedClaim(github_now));
  const std::string& repository = settings_.repository;
  ASSIGN_OR_RETURN(
      std::string body,
      call({"GET", fmt::format("{}/repos/{}/installation", settings_.api_url, repository)}, claim));
  const json installation = ParseJson(body).value_or(json());
  if (const std::string slug = TextAt(installation, "app_slug"); !slug.empty())
    app_login_ = slug + "[bot]";

  const json narrowed = {{"repositories", {repository.substr(repository.find('/') + 1)}}};
  ASSIGN_OR_RETURN(body, call({"POST",
                               fmt::format("{}/app/installations/{}/access_tokens",
                                           settings_.api_url, NumberAt(installation, "id")),
                               narrowed.dump()},
                              claim));
  const json grant = ParseJson(body).value_or(json());
  std::string token = TextAt(grant, "token");
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph))
    return Outage("GitHub gave the App no token");
  expiry_ = TimeAt(grant, "expires_at").value_or(github_now + absl::Hours(1));
  age_ = {};
  return token_ = std::move(token);
}

void Credentials::NoteRejected() {
  if (age_.Seconds() > kSecondsToTakeEffect) token_.clear();
}

}  // namespace bench::github
