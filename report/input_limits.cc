#include "report/input_limits.h"

#include <absl/strings/str_replace.h>

#include "base/text.h"

namespace bench {

std::string TidyName(std::string_view name) {
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (std::ranges::all_of(name, is_ascii)) return std::string(Trim(name));
  static const auto kPlain = [] {
    std::vector<std::pair<std::string, std::string>> plain;
    for (const char* space : {"\u0085", "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",
                              "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200a",
                              "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"})
      plain.emplace_back(space, " ");
    for (const char* mark : {"\u00ad", "\u200b", "\u200e", "\u200f", "\u2060", "\ufeff"})
      plain.emplace_back(mark, "");
    return plain;
  }();
  return std::string(Trim(absl::StrReplaceAll({name.data(), name.size()}, kPlain)));
}

absl::StatusOr<std::string> ReadCaseName(const nlohmann::json& object, const std::string& field) {
  const nlohmann::json& name = Member(object, "case");
  if (name.is_string() && name.get_ref<const std::string&>().size() <= kMaxInputNameBytes) {
    if (std::string tidy = TidyName(name.get_ref<const std::string&>()); !tidy.empty()) return tidy;
  }
  return BadInput("{} must be a name of 1 to {} bytes, but is {}.", field, kMaxInputNameBytes,
                  Describe(name));
}

}  // namespace bench
