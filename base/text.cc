#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace bench {
namespace {

constexpr size_t kMaxCompared = 120;

bool ReordersText(char32_t c) {
  return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

std::string SpellOutControls(std::string_view bytes, bool keep_layout) {
  std::string valid;
  utf8::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(valid));
  std::string text;
  for (auto next = valid.begin(); next != valid.end();) {
    const auto start = next;
    const uint32_t c = utf8::unchecked::next(next);
    const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    if (ReordersText(c)) {
      text += fmt::format("\\u{:04x}", c);
    } else if (control && (!keep_layout || (c != '\n' && c != '\t'))) {
      text += fmt::format("\\x{:02x}", c);
    } else {
      text.append(start, next);
    }
  }
  return text;
}

}  // namespace

std::string Printable(std::string_view bytes) { return SpellOutControls(bytes, true); }
std::string PrintableLine(std::string_view bytes) { return SpellOutControls(bytes, false); }

size_t Length(std::string_view text) { return utf8::unchecked::distance(text.begin(), text.end()); }

std::string Shorten(std::string_view text, size_t length, std::optional<size_t> tail) {
  const size_t actual = Length(text);
  if (actual <= length) return std::string(text);
  const size_t tail_length = tail.value_or(length / 3);
  const char* head_end = text.begin();
  utf8::unchecked::advance(head_end, length - tail_length - 1);
  const char* tail_start = text.begin();
  utf8::unchecked::advance(tail_start, actual - tail_length);
  return std::string(text.begin(), head_end) + "…" + std::string(tail_start, text.end());
}

std::string Quote(std::string_view bytes, size_t length) {
  return "'" + Shorten(PrintableLine(bytes), length) + "'";
}

std::string ShellWord(const std::string& text) {
  if (IsMadeOf(text, "_-.")) return text;
  return "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

bool IsMadeOf(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || others.find(c) != std::string_view::npos;
  });
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::string_view Trim(std::string_view text) {
  const auto trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

std::string Lowercase(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

std::vector<std::string> Split(std::string_view text, char separator) {
  return absl::StrSplit(absl::string_view(text.data(), text.size()), separator, absl::SkipEmpty());
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string Count(size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({row[j] + 1, row[j - 1] + 1, replaced});
    }
  }
  return row.back();
}

std::string Suggestion(std::string_view word, const std::vector<std::string>& known) {
  const std::string wanted = Lowercase(word.substr(0, kMaxCompared));
  const size_t letters = wanted.size() - std::min(wanted.find_first_not_of('-'), wanted.size());
  const size_t most_typos = letters < 3 ? 0 : (letters + 1) / 4;
  std::optional<std::tuple<bool, size_t, const std::string*>> nearest;
  for (const std::string& name : known) {
    const std::string lower = Lowercase(name);
    const size_t distance = EditDistance(wanted, lower);
    const bool has_swap = distance == 2 && std::ranges::is_permutation(wanted, lower);
    // A name that the word abbreviates beats one that merely has few other letters.
    const bool abbreviated = letters > 2 && lower.starts_with(wanted);
    if (!abbreviated && !has_swap && distance > most_typos) continue;
    const std::tuple candidate(!abbreviated, distance, &name);
    nearest = std::min(nearest.value_or(candidate), candidate);
  }
  return nearest ? fmt::format(" Did you mean {}?", Quote(*std::get<2>(*nearest))) : "";
}

}  // namespace bench
