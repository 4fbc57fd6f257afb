#include "base/versions.h"

#include <algorithm>
#include <cstring>

namespace bench {
namespace {

// Up to the last digit of its leading numbers, and what follows.
std::pair<std::string, std::string> SplitVersion(const std::string& version) {
  const size_t start =
      std::min(version.find_first_of("0123456789", version.find(':') + 1), version.size());
  size_t end = std::min(version.find_first_not_of("0123456789.", start), version.size());
  while (end > start && version[end - 1] == '.') --end;
  return {version.substr(0, end), version.substr(end)};
}

// Before the release, the release, and after it.
int Rank(const std::string& suffix) {
  if (suffix.empty()) return 1;
  return suffix.starts_with(".post") || suffix.starts_with('+') ? 2 : 0;
}

}  // namespace

bool IsOlderVersion(const std::string& a, const std::string& b) {
  const auto [numbers_a, suffix_a] = SplitVersion(a);
  const auto [numbers_b, suffix_b] = SplitVersion(b);
  if (numbers_a != numbers_b) return strverscmp(numbers_a.c_str(), numbers_b.c_str()) < 0;
  if (Rank(suffix_a) != Rank(suffix_b)) return Rank(suffix_a) < Rank(suffix_b);
  return strverscmp(suffix_a.c_str(), suffix_b.c_str()) < 0;
}

}  // namespace bench
