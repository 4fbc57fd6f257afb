#include "security/sandbox/unescape.h"

#include <utf8.h>

#include <charconv>
#include <numeric>
#include <optional>

namespace bench {
namespace {

// What stands at the start of a text, and how much of the text it takes.
struct Escape {
  std::string meaning;
  size_t length;
};
using EscapeReader = std::optional<Escape> (*)(std::string_view);

std::optional<uint32_t> HexAt(std::string_view text, size_t start, size_t digits) {
  if (start > text.size() || digits > text.size() - start) return std::nullopt;
  const char* end = text.data() + start + digits;
  uint32_t number = 0;
  const auto [stop, error] = std::from_chars(end - digits, end, number, 16);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<Escape> ByteEscape(std::optional<uint32_t> byte, size_t length) {
  if (!byte) return std::nullopt;
  return Escape{std::string(1, static_cast<char>(*byte)), length};
}

std::optional<Escape> CharacterEscape(std::optional<uint32_t> code, size_t length) {
  if (!code || *code > 0x10ffff) return std::nullopt;
  // So Python keeps a byte that is no UTF-8.
  if (*code >= 0xdc80 && *code <= 0xdcff) return ByteEscape(*code - 0xdc00, length);
  Escape escape{"", length};
  utf8::unchecked::append(*code, std::back_inserter(escape.meaning));
  return escape;
}

std::optional<Escape> UnicodeEscape(std::string_view text) {
  constexpr size_t kLongestInBraces = 10;
  if (text.starts_with("\\u{")) {
    const size_t end = text.substr(0, kLongestInBraces).find('}');
    return CharacterEscape(HexAt(text, 3, end - 3), end + 1);
  }
  const uint32_t high = HexAt(text, 2, 4).value_or(0) - 0xd800;
  const uint32_t low = HexAt(text, 8, 4).value_or(0) - 0xdc00;
  if (high < 0x400 && low < 0x400 && text.substr(6, 2) == "\\u")
    return CharacterEscape(0x10000 + (high << 10) + low, 12);
  return CharacterEscape(HexAt(text, 2, 4), 6);
}

std::optional<Escape> EscapeInString(std::string_view text) {
  constexpr std::string_view kLetters = "abfnrtv\\'\"/";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"/";
  if (text.size() < 2 || text[0] != '\\') return std::nullopt;
  if (text[1] == 'x') return CharacterEscape(HexAt(text, 2, 2), 4);
  if (text[1] == 'u') return UnicodeEscape(text);
  if (text[1] == 'U') return CharacterEscape(HexAt(text, 2, 8), 10);
  const size_t known = kLetters.find(text[1]);
  if (known == std::string_view::npos) return std::nullopt;
  return ByteEscape(kMeanings[known], 2);
}

std::optional<Escape> EscapeInBytes(std::string_view text) {
  return text.starts_with("\\x") ? ByteEscape(HexAt(text, 2, 2), 4) : EscapeInString(text);
}

std::optional<Escape> EscapeInUrl(std::string_view text) {
  return text[0] == '%' ? ByteEscape(HexAt(text, 1, 2), 3) : std::nullopt;
}

std::optional<Escape> EscapeInForm(std::string_view text) {
  return text[0] == '+' ? ByteEscape(' ', 1) : EscapeInUrl(text);
}

Unescaped Undo(const Unescaped& quoted, EscapeReader read) {
  const std::string_view text = quoted.text;
  Unescaped plain;
  for (size_t at = 0; at < text.size();) {
    const Escape next = read(text.substr(at)).value_or(Escape{std::string(1, text[at]), 1});
    plain.text += next.meaning;
    plain.origins.resize(plain.text.size(), quoted.origins[at]);
    at += next.length;
  }
  plain.origins.push_back(quoted.origins.back());
  return plain;
}

}  // namespace

Unescaped Unescaped::Verbatim(std::string_view text) {
  Unescaped same{std::string(text), std::vector<size_t>(text.size() + 1)};
  std::iota(same.origins.begin(), same.origins.end(), 0);
  return same;
}

std::vector<Unescaped> Unescaped::Readings() const {
  std::vector<Unescaped> readings;
  if (text.find_first_of("\\%+") == std::string::npos) return readings;
  for (const EscapeReader read : {EscapeInString, EscapeInBytes, EscapeInUrl, EscapeInForm}) {
    Unescaped plain = Undo(*this, read);
    if (plain.text != text) readings.push_back(std::move(plain));
  }
  return readings;
}

std::string WithoutPercentEscapes(std::string_view text) {
  return Undo(Unescaped::Verbatim(text), EscapeInUrl).text;
}

}  // namespace bench
