#include "agent/store/write_guard.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "base/http_client.h"

namespace bench {
namespace {

bool IsWithin(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) && !absl::StrContains(path, "..");
}

// What stands between each `before` and the next `after`.
std::vector<std::string> Between(const std::string& text, const char* before, char after) {
  std::vector<std::string> parts = absl::StrSplit(text, before);
  parts.erase(parts.begin());
  for (std::string& part : parts) part.resize(std::min(part.size(), part.find(after)));
  return parts;
}

}  // namespace

bool WriteGuard::IsBulkDelete(const std::string& method, const std::string& target) {
  return method == "POST" &&
         (absl::StrContains(target, "?delete") || absl::StrContains(target, "comp=batch"));
}

bool WriteGuard::Allows(const std::string& method, const std::string& target,
                        const std::string& body) const {
  if (method == "GET" || method == "HEAD") return true;
  const auto is_ours = [&](const std::string& address) {
    return IsWithin(UnescapeUrl(address.substr(0, address.find('?'))), bucket_path + "/" + folder);
  };
  if (!IsBulkDelete(method, target)) return is_ours(target);

  const std::string path = target.substr(0, target.find('?'));
  if (path != bucket_path && path != bucket_path + "/") return false;
  // S3 lists keys in XML, and Azure has a request for each.
  const auto keys = Between(body, "<Key>", '<');
  const auto requests = Between(body, "\nDELETE ", ' ');
  return keys.size() + requests.size() > 0 && std::ranges::all_of(requests, is_ours) &&
         std::ranges::all_of(keys, [&](const std::string& key) { return IsWithin(key, folder); });
}

}  // namespace bench
