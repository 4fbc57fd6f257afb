#pragma once

#include "controller/web/http_server.h"
#include "security/pki/tokens.h"

namespace bench {

// Who may read the pages and their JSON (docs/operating.md).
struct PageAccess {
  // Nothing if the request may be answered.
  std::optional<HttpReply> Refusal(const HttpRequest& request) const;
  // Not of a login, which a browser would also send for another site's form.
  std::optional<v1::Token> BearerOf(const HttpRequest& request) const;

  // Of a shared controller. Without them, only its own user may read, on its own machine.
  std::optional<Tokens> tokens;
  std::string token_of_file;  // One more, unless it is empty.
  bool is_public = false;
};

}  // namespace bench
