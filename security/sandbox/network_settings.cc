#include "security/sandbox/network_settings.h"

#include <array>

#include "base/folders.h"

namespace bench {
namespace {

constexpr std::array kPathVariables = {
    "SSL_CERT_FILE", "SSL_CERT_DIR",   "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO",
    "PIP_CERT",      "PIP_FIND_LINKS", "CARGO_HTTP_CAINFO", "PIP_CONFIG_FILE"};

constexpr std::array kOtherVariables = {
    "http_proxy",          "https_proxy",   "all_proxy",           "no_proxy",
    "HTTP_PROXY",          "HTTPS_PROXY",   "ALL_PROXY",           "NO_PROXY",
    "PIP_PROXY",           "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST",
    "PIP_DEFAULT_TIMEOUT", "PIP_NO_INDEX",  "CARGO_HTTP_PROXY",    "CARGO_HTTP_TIMEOUT"};

}  // namespace

Environment NetworkSettingVariables() {
  Environment variables;
  const auto pass = [&](const char* name) {
    if (std::string value = Variable(name); !value.empty()) variables[name] = std::move(value);
  };
  for (const char* name : kPathVariables) pass(name);
  for (const char* name : kOtherVariables) pass(name);
  return variables;
}

std::map<fs::path, fs::path> NetworkSettingFiles(const fs::path& home) {
  std::map<fs::path, fs::path> files;
  for (const char* path : {"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf",
                           "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pip.conf"}) {
    files[path] = path;
  }
  for (const char* name : kPathVariables) {
    const fs::path path = Variable(name);
    // Every sandbox has these two, and a link in them could not be mounted over.
    const bool shown =
        path.string().starts_with("/etc/ssl/certs") || path.string().starts_with("/usr/");
    if (path.is_absolute() && !shown) files[path] = path;
  }
  const fs::path user = Variable("HOME");
  for (const char* path : {".config/pip/pip.conf", ".pip/pip.conf"})
    files[user / path] = home / path;
  const fs::path cargo_home = Variable("CARGO_HOME");
  files[(cargo_home.empty() ? user / ".cargo" : cargo_home) / "config.toml"] =
      home / ".cargo/config.toml";
  return files;
}

}  // namespace bench
