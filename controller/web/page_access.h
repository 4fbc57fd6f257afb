#pragma once

#include "controller/web/http_server.h"

namespace bench {

// Who may read the pages and their JSON (docs/operating.md).
struct PageAccess {
  // Nothing if the request may be answered.
  std::optional<HttpReply> Refusal(const HttpRequest& request) const;

  bool is_public = false;
  std::string token;  // With one, nobody gets in without it, also not on loopback.
};

}  // namespace bench
