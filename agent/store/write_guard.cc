#include "agent/store/write_guard.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <pugixml.hpp>
#include <vector>

#include "base/http_client.h"
#include "base/text.h"

namespace bench {
namespace {

bool IsWithin(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) && !absl::StrContains(path, "..");
}

bool HasParameter(const std::string& target, const std::string& wanted) {
  const size_t start = target.find('?');
  if (start == std::string::npos) return false;
  const std::vector<std::string> parameters = Split(target.substr(start + 1), '&');
  return std::ranges::any_of(parameters, [&](const std::string& parameter) {
    return parameter == wanted || parameter == wanted + "=";
  });
}

// Empty unless the body is plain XML, which no store could read in another way.
std::vector<std::string> KeysToDelete(const std::string& body) {
  pugi::xml_document document;
  if (body.find('\0') != std::string::npos ||
      !document.load_buffer(body.data(), body.size(), pugi::parse_full | pugi::parse_ws_pcdata,
                            pugi::encoding_utf8) ||
      !document.find_child([](pugi::xml_node node) { return node.type() == pugi::node_doctype; })
           .empty()) {
    return {};
  }
  std::vector<std::string> keys;
  for (const pugi::xpath_node& found :
       document.select_nodes("//*[translate(local-name(), 'KEY', 'key') = 'key']")) {
    const pugi::xml_node text = found.node().first_child();
    const bool is_text = text.type() == pugi::node_pcdata || text.type() == pugi::node_cdata;
    if (!is_text || !text.next_sibling().empty()) return {};
    keys.emplace_back(text.value());
  }
  return keys;
}

// Azure's batch has a request in each of its parts. Empty if one is no DELETE.
std::vector<std::string> TargetsToDelete(const std::string& body) {
  std::vector<std::string> targets;
  for (const absl::string_view line : absl::StrSplit(body, absl::ByAnyChar("\r\n"))) {
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::MaxSplits(absl::ByAnyChar(" \t"), 3));
    const bool is_header = absl::StrContains(words[0], ":") && IsMadeOf(words[0], "-_:");
    if (line.empty() || is_header || (words.size() == 1 && words[0].starts_with("--"))) continue;
    if (words.size() != 3 || words[0] != "DELETE") return {};
    targets.push_back(words[1]);
  }
  return targets;
}

}  // namespace

bool WriteGuard::IsBulkDelete(const std::string& method, const std::string& target) {
  return method == "POST" && (HasParameter(target, "delete") || HasParameter(target, "comp=batch"));
}

bool WriteGuard::Allows(const std::string& method, const std::string& target,
                        const std::string& body) const {
  if (method == "GET" || method == "HEAD") return true;
  if (is_read_only) return false;
  const auto is_ours = [&](const std::string& address) {
    return IsWithin(UnescapeUrl(address.substr(0, address.find('?'))), bucket_path + "/" + folder);
  };
  if (!IsBulkDelete(method, target)) return is_ours(target);

  const std::string path = target.substr(0, target.find('?'));
  if (path != bucket_path && path != bucket_path + "/") return false;
  // A request that asks for both must pass both, which none can.
  const auto all_of_some = [](const std::vector<std::string>& names, const auto& passes) {
    return !names.empty() && std::ranges::all_of(names, passes);
  };
  const auto is_our_key = [&](const std::string& key) { return IsWithin(key, folder); };
  return (!HasParameter(target, "delete") || all_of_some(KeysToDelete(body), is_our_key)) &&
         (!HasParameter(target, "comp=batch") || all_of_some(TargetsToDelete(body), is_ours));
}

}  // namespace bench
