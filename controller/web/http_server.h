#pragma once

#include <sys/types.h>

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/address.h"

namespace bench {

struct HttpRequest {
  // Empty if it is absent.
  std::string Header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }

  std::string subpath;  // What follows the path of a route that ends in a slash.
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string body;
  std::string query;                // After the question mark.
  std::optional<uid_t> local_user;  // Who sent it, if it came over loopback.
};

struct HttpReply {
  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::map<std::string, std::string> headers;
};

struct HttpRoute {
  std::function<HttpReply(const HttpRequest&)> answer;
  // Of its own. With none, `answer` runs on the server's thread, and must not wait for anything.
  size_t threads = 0;
  // For those threads, so that one route can't take all connections. More get 503.
  size_t max_waiting = std::numeric_limits<size_t>::max();
  // With a limit it takes POST, and without it GET and HEAD.
  uint64_t max_body_bytes = 0;
  // If it is set, it may refuse a request by its header, before the body takes any room.
  std::function<std::optional<HttpReply>(const HttpRequest&)> screen;
};

// One request for each connection. Slow and oversized ones are cut off (docs/operating.md).
class HttpServer {
 public:
  using Routes = std::map<std::string, HttpRoute>;  // By path.

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Address& address, Routes routes);
  virtual ~HttpServer() = default;
};

}  // namespace bench
