// Calls to web APIs, through libcurl.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/status.h"

namespace bench {

struct Origin {
  // Nothing unless it is an http or https URL.
  static std::optional<Origin> Of(const std::string& url);
  // Without the brackets of an IPv6 address.
  std::string BareHost() const {
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  }
  bool IsLoopback() const;
  bool IsFitForSecrets() const { return scheme == "https" || IsLoopback(); }
  bool operator==(const Origin&) const = default;

  std::string scheme;
  std::string host;
  std::string port;
};

struct S3Signer {
  std::string region;
  std::string key_id;
  std::string secret;
};

struct Request {
  std::string method;
  std::string url;
  std::string body;
  std::vector<std::string> headers;  // "Name: value".
  std::optional<S3Signer> signer;
};

struct Response {
  // Empty if there is none. `name` is in lower case.
  std::string Header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }

  long status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
  std::string redirect;  // An absolute URL. It is not followed.
};

// Keeps its connection open. For one thread at a time.
class HttpClient {
 public:
  explicit HttpClient(Cancelled cancelled);
  // Any answer is a success. No answer, or one that is too slow or too long, is an Outage.
  absl::StatusOr<Response> Send(const Request& request);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
  Cancelled cancelled_;
};

// From an application/x-www-form-urlencoded body.
std::optional<std::string> FormField(std::string_view body, const std::string& name);

// Percent-encoding, and back.
std::string EscapeForUrl(const std::string& text);
std::string UnescapeUrl(const std::string& text);

}  // namespace bench
