#include "security/sandbox/secret_mask.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "security/sandbox/unescape.h"

namespace bench {
namespace {

constexpr size_t kNowhere = std::string::npos;
// As in a URL that `repr` has quoted within JSON.
constexpr int kMostLayersOfEscapes = 3;
// A cut may go through an escape, and leave so much of it.
constexpr size_t kLongestBrokenEscape = 12;

struct TextSpan {
  size_t start;
  size_t end;
};

std::vector<std::string> Pieces(const std::string& text, const char* separators) {
  return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty());
}

// Wherever any language would break them.
std::vector<std::string> LinesOf(const std::string& text) {
  return Pieces(absl::StrReplaceAll(text, {{"\u0085", "\n"}, {"\u2028", "\n"}, {"\u2029", "\n"}}),
                "\r\n\v\f\x1c\x1d\x1e");
}

bool HasEllipsis(std::string_view text) {
  return text.find("…") != kNowhere || text.find("...") != kNowhere;
}

// Each place with the whole secret, with its start before a cut, or with its end after one.
std::vector<TextSpan> PlacesOf(std::string_view secret, std::string_view text) {
  constexpr size_t kShortest = SecretMask::kShortest;
  constexpr size_t kReach = kLongestBrokenEscape + 3;
  std::vector<TextSpan> places;
  for (size_t at = 0; (at = text.find(secret.substr(0, kShortest), at)) != kNowhere; ++at) {
    const size_t end = std::ranges::mismatch(text.substr(at), secret).in1 - text.begin();
    if (end - at == secret.size() || end == text.size() || HasEllipsis(text.substr(end, kReach)))
      places.push_back({at, end});
  }
  const std::string_view tail = secret.substr(secret.size() - kShortest);
  for (size_t at = 0; (at = text.find(tail, at)) != kNowhere; ++at) {
    const std::string_view before = text.substr(0, at + kShortest);
    const size_t start =
        before.rend() -
        std::mismatch(before.rbegin(), before.rend(), secret.rbegin(), secret.rend()).first;
    const size_t reach = std::min(start, kReach);
    if (start == 0 || HasEllipsis(text.substr(start - reach, reach)))
      places.push_back({start, before.size()});
  }
  return places;
}

std::vector<Unescaped> AllReadingsOf(std::string_view text) {
  std::vector<Unescaped> all = {Unescaped::Verbatim(text)};
  size_t next = 0;
  for (int layer = 0; layer < kMostLayersOfEscapes; ++layer) {
    for (const size_t end = all.size(); next < end; ++next) {
      for (Unescaped& plainer : all[next].Readings()) {
        if (std::ranges::count(all, plainer.text, &Unescaped::text) == 0)
          all.push_back(std::move(plainer));
      }
    }
  }
  return all;
}

bool LiesWithin(const std::string& name, std::string_view text, const TextSpan& span) {
  const size_t earliest = span.end - std::min(span.end, name.size());
  return earliest <= span.start &&
         text.substr(earliest, span.start - earliest + name.size()).find(name) != kNowhere;
}

}  // namespace

void SecretMask::AddExactly(const std::string& secret) {
  if (Trim(secret).size() < kShortest) return;
  const std::string core(Trim(secret));
  secrets_.insert({core, Printable(core)});
  for (const char* quote_in_shell : {R"('\'')", R"('"'"')"})
    secrets_.insert(absl::StrReplaceAll(core, {{"'", quote_in_shell}}));
}

void SecretMask::AddLogins(const std::string& text) {
  for (const std::string& url : Pieces(text, " \t\r\n")) {
    const size_t scheme_end = url.find("://");
    const std::string rest = scheme_end == kNowhere ? url : url.substr(scheme_end + 3);
    // People leave '@' and '/' unescaped in passwords, and parsers differ on those.
    for (size_t at = 0; (at = rest.find('@', at)) != kNowhere; ++at) {
      const std::string login = rest.substr(0, at);
      // Without a colon, the login is a token.
      if (login.find(':') == kNowhere && login.find('/') != kNowhere) continue;
      const std::string password = login.substr(login.find(':') + 1);
      AddExactly(password);
      AddExactly(WithoutPercentEscapes(password));
    }
  }
}

void SecretMask::AddLoginsOf(const Environment& variables) {
  for (const auto& [name, urls] : variables) AddLogins(urls);
}

void SecretMask::Add(const std::string& secret) {
  AddExactly(secret);
  for (const std::string& line : LinesOf(secret)) AddExactly(line);
  if (const auto json = ParseJson(secret); json.ok() && json->is_structured()) {
    for (const nlohmann::json& leaf : json->flatten()) {
      if (leaf.is_string()) Add(leaf.get<std::string>());
    }
    return;
  }
  AddLogins(secret);
  // A connection string has semicolons or spaces between its pairs, and a query has ampersands.
  for (const char* separators : {";\r\n", " \r\n", "?&"}) {
    for (const std::string& pair : Pieces(secret, separators)) {
      if (pair.find('=') == kNowhere) continue;
      std::string value = pair.substr(pair.find('=') + 1);
      if (value.size() > 1 && std::string_view("'\"{").find(value[0]) != kNowhere)
        value = value.substr(1, value.size() - 2);
      AddExactly(value);
      AddExactly(WithoutPercentEscapes(value));
    }
  }
  // As in "Bearer TOKEN".
  if (const std::vector<std::string> words = Pieces(secret, " "); words.size() == 2)
    AddExactly(words[1]);
}

void SecretMask::Spare(const std::string& name) {
  if (Applied(name) != name) spared_.insert(name);
}

std::string SecretMask::Applied(std::string_view text) const {
  if (secrets_.empty()) return std::string(text);
  std::vector<TextSpan> found;
  for (const Unescaped& reading : AllReadingsOf(text)) {
    for (const std::string& secret : secrets_) {
      for (const auto& [start, end] : PlacesOf(secret, reading.text))
        found.push_back({reading.origins[start], reading.origins[end]});
    }
  }
  std::erase_if(found, [&](const TextSpan& span) {
    return std::ranges::any_of(spared_, [&](auto& name) { return LiesWithin(name, text, span); });
  });
  std::ranges::sort(found, {}, &TextSpan::start);
  std::string masked;
  size_t done = 0;
  for (const auto& [start, end] : found) {
    if (start > done || masked.empty()) masked.append(text.substr(done, start - done)) += "***";
    done = std::max(done, end);
  }
  return masked.append(text.substr(done));
}

}  // namespace bench
