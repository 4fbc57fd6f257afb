#include <fmt/core.h>

#include <algorithm>

#include "analysis/past/rules.h"
#include "analysis/results.h"
#include "base/text.h"

namespace bench {

std::optional<std::string> PastMismatch(const v1::CaseTrials& trials) {
  if (trials.base().result_hashes().empty() || !IsSteady(trials.base())) return std::nullopt;
  const std::string& expected = trials.base().result_hashes(0);
  const auto& hashes = trials.candidate().result_hashes();
  const auto other = std::ranges::find_if(hashes, [&](auto& hash) { return hash != expected; });
  if (other == hashes.end()) return std::nullopt;
  return fmt::format("The results differ: the base's hash is {}, the candidate's {}.",
                     Quote(Shorten(expected, 24)), Quote(Shorten(*other, 24)));
}

}  // namespace bench
