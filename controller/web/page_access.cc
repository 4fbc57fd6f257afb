#include "controller/web/page_access.h"

#include <absl/strings/escaping.h>

#include "base/digest.h"
#include "base/http_client.h"
#include "base/text.h"

namespace bench {
namespace {

std::string Header(const HttpRequest& request, const std::string& name) {
  const auto found = request.headers.find(name);
  return found == request.headers.end() ? "" : found->second;
}

// A proxy on this machine is on loopback too, and so is a browser that another site has misled.
bool IsLocal(const HttpRequest& request) {
  for (const char* name : {"forwarded", "via", "x-forwarded-for", "x-forwarded-host",
                           "x-forwarded-proto", "x-real-ip"}) {
    if (request.headers.contains(name)) return false;
  }
  const std::string host = Header(request, "host");
  return request.is_from_loopback &&
         (host.empty() || Origin::Of("http://" + host).value_or(Origin()).IsLoopback());
}

// As a bearer token, or as the password that a browser asks for.
std::string OfferedToken(const HttpRequest& request) {
  const std::string header = Header(request, "authorization");
  const size_t space = header.find(' ');
  std::string token = header.substr(space + 1);
  std::string login;
  if (Lowercase(header.substr(0, space)) != "basic" || !absl::Base64Unescape(token, &login))
    return token;
  return login.substr(login.find(':') + 1);
}

}  // namespace

std::optional<HttpReply> PageAccess::Refusal(const HttpRequest& request) const {
  if (is_public || (token.empty() && IsLocal(request))) return std::nullopt;
  if (token.empty()) {
    return HttpReply{403,
                     "These pages are for the controller's own machine. Its operator can set "
                     "`pages: public` or `pages_token_file`.\n"};
  }
  // By their digests, so that the time taken says nothing of the token.
  if (Sha256(OfferedToken(request)) == Sha256(token)) return std::nullopt;
  return HttpReply{.status = 401,
                   .body = "Give the token as the password, or as a bearer token.\n",
                   .headers = {{"WWW-Authenticate", R"(Basic realm="Delta Bench")"}}};
}

}  // namespace bench
