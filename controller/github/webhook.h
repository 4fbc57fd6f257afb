#pragma once

#include "controller/github/inbox.h"
#include "controller/web/http_server.h"

namespace bench::github {

// Whether `header` is the X-Hub-Signature-256 of `body`. Its time tells nothing of the right value.
bool IsSigned(const std::string& body, const std::string& header, const std::string& secret);

// Stores a delivery's command, and only then answers. It never calls GitHub.
HttpRoute WebhookRoute(const Settings& settings, Inbox& inbox);

}  // namespace bench::github
