#include "controller/web/page_access.h"

#include <absl/strings/escaping.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/http_client.h"
#include "base/text.h"

namespace bench {
namespace {

// A proxy on this machine is on loopback too, and so is a browser that another site has misled.
bool IsOfOwnUser(const HttpRequest& request) {
  for (const char* name : {"forwarded", "via", "x-forwarded-for", "x-forwarded-host",
                           "x-forwarded-proto", "x-real-ip"}) {
    if (request.headers.contains(name)) return false;
  }
  const std::string host = request.Header("host");
  // Root can read the results anyway, and relays the connections of containers and of WSL.
  return (request.local_user == geteuid() || request.local_user == 0U) &&
         (host.empty() || Origin::Of("http://" + host).value_or(Origin()).IsLoopback());
}

// As a bearer token, or in either field of what a browser asks for.
std::string OfferedToken(const HttpRequest& request) {
  const std::string header = request.Header("authorization");
  const size_t space = header.find(' ');
  std::string token(Trim(header.substr(space + 1)));
  std::string login;
  if (Lowercase(header.substr(0, space)) != "basic" || !absl::Base64Unescape(token, &login))
    return token;
  const std::string password(Trim(login.substr(login.find(':') + 1)));
  return password.empty() ? std::string(Trim(login.substr(0, login.find(':')))) : password;
}

}  // namespace

std::optional<v1::Token> PageAccess::BearerOf(const HttpRequest& request) const {
  if (!tokens || !Lowercase(request.Header("authorization")).starts_with("bearer "))
    return std::nullopt;
  return tokens->Find(OfferedToken(request));
}

std::optional<HttpReply> PageAccess::Refusal(const HttpRequest& request) const {
  if (is_public) return std::nullopt;
  if (!tokens) {
    if (IsOfOwnUser(request)) return std::nullopt;
    return HttpReply{403,
                     "These pages are for the user who runs `benchctl serve`, on that machine.\n"};
  }
  const std::string offered = OfferedToken(request);
  // By their digests, so that the time taken says nothing of the token.
  if (!offered.empty() && (Sha256(offered) == Sha256(token_of_file) || tokens->Find(offered)))
    return std::nullopt;
  return HttpReply{
      .status = 401,
      .body =
          "These pages need a token. Reload, and give it as the password, with any user name. A "
          "script sends it as a bearer token. An operator makes one with: benchctl token add NAME "
          "--read-only\n",
      .headers = {{"WWW-Authenticate", R"(Basic realm="Delta Bench", charset="UTF-8")"}}};
}

}  // namespace bench
