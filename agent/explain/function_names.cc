#include "agent/explain/function_names.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kLongestSymbol = 4096;
constexpr size_t kLongestName = 200;

// Nobody mends a regression in these: the fault is in how much their callers ask of them.
constexpr std::array kStandardPrefixes = {
    "core::",       "alloc::",  "std::",  "hashbrown::", "tokio::",     "rayon::",
    "rayon_core::", "futures_", "__rust", "__rdl_",      "__gnu_cxx::", "operator ",
    "_rjem_",       "mi_",      "_mi_",   "parking_lot", "lock_api::",  "tracing::instrument::"};

std::string_view Before(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

// Where `mark` first stands outside of angle brackets.
size_t FindOutside(std::string_view text, std::string_view mark) {
  for (size_t i = 0, depth = 0; i < text.size(); ++i) {
    if (text[i] == '>' && i > 0 && text[i - 1] == '-') continue;
    if (depth == 0 && text.substr(i).starts_with(mark)) return i;
    if (text[i] == '<') ++depth;
    if (text[i] == '>' && depth > 0) --depth;
  }
  return text.size();
}

std::string WithoutGenerics(std::string_view symbol) {
  std::string name;
  for (size_t open = 0; (open = symbol.find('<')) != std::string_view::npos;) {
    if (symbol.substr(0, open).ends_with("operator")) break;
    name += symbol.substr(0, open);
    symbol.remove_prefix(open + 1);
    const std::string_view inner = symbol.substr(0, FindOutside(symbol, ">"));
    symbol.remove_prefix(std::min(symbol.size(), inner.size() + 1));
    if (name.ends_with("::")) name.resize(name.size() - 2);
    if (!name.empty()) continue;
    // A type with no path, such as `T` or `[u8]`, says less than its trait.
    const size_t as = FindOutside(inner, " as ");
    name = absl::StrReplaceAll(WithoutGenerics(inner.substr(0, as)),
                               {{"&", ""}, {"mut ", ""}, {"dyn ", ""}});
    const bool is_path = name.find("::") != std::string::npos && IsMadeOf(name, "_:");
    if (!is_path && as < inner.size()) name = WithoutGenerics(inner.substr(as + 4));
    if (!is_path && as == inner.size()) name.insert(0, "core::");
  }
  return name += symbol;
}

std::string ShortName(std::string_view name) {
  return Shorten(PrintableLine(name.empty() ? "?" : name), kLongestName);
}

}  // namespace

StackFrame NativeFrame(std::string_view symbol) {
  const std::string plain = absl::StrReplaceAll(WithoutGenerics(symbol.substr(0, kLongestSymbol)),
                                                {{"(anonymous namespace)::", ""}});
  std::string_view name = plain;
  for (const char* suffix : {"::{", "@", " [clone", ".llvm.", ".constprop.", ".part.", ".isra.",
                             ".cold", ".lto_priv."}) {
    if (!name.starts_with(suffix)) name = Before(name, suffix);
  }
  constexpr size_t kLengthOfHash = std::string_view("::h0123456789abcdef").size();
  if (name.size() > kLengthOfHash && name.rfind("::h") == name.size() - kLengthOfHash &&
      name.find_first_not_of("0123456789abcdef", name.size() - 16) == std::string_view::npos)
    name.remove_suffix(kLengthOfHash);
  const bool is_standard =
      name == "_start" || symbol.ends_with("@plt") ||
      std::ranges::any_of(kStandardPrefixes, [&](auto prefix) { return name.starts_with(prefix); });
  return {ShortName(name), "", is_standard};
}

StackFrame PythonFrame(std::string_view qualified_name, std::string_view file) {
  const size_t packages = file.rfind("-packages/");
  const bool is_standard =
      file.starts_with("<frozen ") ||
      (packages == std::string_view::npos && file.find("/lib/python3") != std::string_view::npos);
  if (packages != std::string_view::npos) file.remove_prefix(file.find('/', packages) + 1);
  const std::string_view name = Before(qualified_name, ".<locals>.<");
  return {ShortName(name.starts_with('<') ? "<module>" : name), ShortName(file), is_standard};
}

}  // namespace bench
