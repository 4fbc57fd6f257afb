#include "base/http_client.h"

#include <absl/strings/str_split.h>
#include <curl/curl.h>

#include "base/folders.h"
#include "base/text.h"

namespace bench {
namespace {

// A page of 100 GitHub comments of the greatest length.
constexpr size_t kMaxResponseBytes = 48 * kMiB;
constexpr long kTimeoutSeconds = 30;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

size_t Append(char* data, size_t /*one*/, size_t size, std::string* body) {
  body->append(data, size);
  return body->size() <= kMaxResponseBytes ? size : 0;
}

int ShouldStop(const Cancelled* cancelled, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return (*cancelled)() ? 1 : 0;
}

}  // namespace

std::optional<Origin> Origin::Of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const CurlText owned(text, curl_free);
    return Lowercase(text == nullptr ? "" : text);
  };
  Origin origin{part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT)};
  if (origin.scheme != "http" && origin.scheme != "https") return std::nullopt;
  return origin;
}

bool Origin::IsLoopback() const {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string::npos;
  return host == "localhost" || host == "[::1]" || (is_address && host.starts_with("127."));
}

HttpClient::HttpClient(Cancelled cancelled)
    : handle_(curl_easy_init(), curl_easy_cleanup), cancelled_(std::move(cancelled)) {}

absl::StatusOr<Response> HttpClient::Send(const Request& request) {
  CURL* curl = handle_.get();
  curl_easy_reset(curl);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers)
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  Response response;
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  if (const std::optional<S3Signer>& signer = request.signer) {
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", signer->region).c_str());
    curl_easy_setopt(curl, CURLOPT_USERNAME, signer->key_id.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, signer->secret.c_str());
  }
  if (request.method == "HEAD") {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
    // On a kept connection that has died, libcurl would send it again, and might post twice.
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
  }
  const Origin origin = Origin::Of(request.url).value_or(Origin());
  if (origin.IsLoopback()) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (const std::string trusted = Variable("SSL_CERT_FILE"); !trusted.empty())
    curl_easy_setopt(curl, CURLOPT_CAINFO, trusted.c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ShouldStop);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &cancelled_);
  const CURLcode outcome = curl_easy_perform(curl);
  if (outcome == CURLE_ABORTED_BY_CALLBACK) return Interrupted();
  if (outcome != CURLE_OK)
    return Outage("cannot reach {}: {}", origin.host, curl_easy_strerror(outcome));

  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  const char* redirect = nullptr;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) response.redirect = redirect;
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    response.headers[Lowercase(header->name)] = header->value;
  }
  return response;
}

std::optional<std::string> FormField(std::string_view body, const std::string& name) {
  for (absl::string_view field : absl::StrSplit(absl::string_view(body.data(), body.size()), '&')) {
    if (!absl::ConsumePrefix(&field, name + "=")) continue;
    std::string value(field);
    std::ranges::replace(value, '+', ' ');
    return UnescapeUrl(value);
  }
  return std::nullopt;
}

std::string EscapeForUrl(const std::string& text) {
  const CurlText encoded(curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size())),
                         curl_free);
  return encoded ? encoded.get() : "";
}

std::string UnescapeUrl(const std::string& text) {
  int size = 0;
  const CurlText decoded(
      curl_easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size), curl_free);
  return decoded ? std::string(decoded.get(), size) : "";
}

}  // namespace bench
