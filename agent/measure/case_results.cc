#include "agent/measure/case_results.h"

#include <algorithm>

#include "agent/measure/row_difference.h"
#include "analysis/results.h"
#include "base/digest.h"

namespace bench {
namespace {

// The known answer, each side's result, and one that varies. Each new one is compared with them
// all.
constexpr size_t kMostResultsWithRows = 4;

}  // namespace

absl::StatusOr<std::optional<v1::RowDifference>> CaseResults::Compare(
    const std::string& base, const std::string& candidate) {
  const auto known = differences_.find({base, candidate});
  if (known != differences_.end()) return known->second;
  if (!with_rows_.contains(base) || !with_rows_.contains(candidate)) return std::nullopt;
  const absl::StatusOr<v1::RowDifference> difference =
      CompareRows(with_rows_.at(base).rows(), with_rows_.at(candidate).rows(), job_.cancelled);
  if (difference.ok()) return differences_[{base, candidate}] = *difference;
  if (!absl::IsInvalidArgument(difference.status())) return difference.status();
  job_.journal.Log("agent", fmt::format("only the hashes of {} are compared, since in its rows {}",
                                        case_name_, Message(difference.status())));
  return std::nullopt;
}

absl::StatusOr<std::string> CaseResults::Identify(HandedResult result) {
  const std::string hash = result.hash;
  const auto [known, is_new] = known_as_.try_emplace(hash, hash);
  if (!result.folder || known->second != hash || with_rows_.contains(hash)) return known->second;
  with_rows_.emplace(hash, std::move(result));
  for (const auto& [other, unused] : with_rows_) {
    if (!is_new || other == hash) continue;
    ASSIGN_OR_RETURN(const std::optional<v1::RowDifference> difference, Compare(other, hash));
    if (!difference || !IsEmpty(*difference)) continue;
    known->second = other;
    break;
  }
  if (known->second != hash || with_rows_.size() > kMostResultsWithRows) with_rows_.erase(hash);
  return known->second;
}

absl::StatusOr<v1::Trial> CaseResults::TrialOf(HarnessProcess& process, bool of_candidate) {
  v1::Trial trial = process.trial();
  if (!process.works()) return trial;
  HandedResults& handed = process.results();
  if (handed.right) {
    ASSIGN_OR_RETURN(*trial.mutable_right_hash(), Identify(*std::move(handed.right)));
    if (right_.empty() || !of_candidate) right_ = trial.right_hash();
  }
  std::vector<std::string>& given = given_.at(of_candidate ? 1 : 0);
  std::set<std::string> hashes;
  for (HandedResult& result : handed.distinct) {
    ASSIGN_OR_RETURN(const std::string hash, Identify(std::move(result)));
    hashes.insert(hash);
    if (std::ranges::count(given, hash) == 0) given.push_back(hash);
  }
  if (given.empty()) return trial;
  if (hashes.empty()) hashes.insert(kEmptyResult);
  trial.set_has_varied(hashes.size() > 1);
  trial.add_result_hashes(trial.has_varied() ? ContentKey({hashes.begin(), hashes.end()})
                                             : *hashes.begin());
  trial.set_may_vary(handed.may_vary);
  trial.mutable_traits()->insert(handed.traits.begin(), handed.traits.end());
  return trial;
}

absl::Status CaseResults::AddDifferences(v1::CaseTrials& trials) {
  // The first of `others` that differs from `standard`, and has rows.
  const auto first_difference =
      [&](const std::string& standard, const std::vector<std::string>& others,
          bool comes_second) -> absl::StatusOr<std::optional<v1::RowDifference>> {
    for (const std::string& other : others) {
      if (other == standard) continue;
      auto difference = comes_second ? Compare(other, standard) : Compare(standard, other);
      if (!difference.ok() || *difference) return difference;
    }
    return std::nullopt;
  };
  const auto& [base, candidate] = given_;
  for (const bool of_candidate : {false, true}) {
    const std::vector<std::string>& own = of_candidate ? candidate : base;
    if (own.empty()) continue;
    ASSIGN_OR_RETURN(const auto error, first_difference(right_, own, /*comes_second=*/false));
    if (error)
      *(of_candidate ? trials.mutable_candidate() : trials.mutable_base())->mutable_error() =
          *error;
    if (trials.has_difference()) continue;
    ASSIGN_OR_RETURN(const auto difference,
                     first_difference(own[0], of_candidate ? base : candidate, of_candidate));
    if (difference) *trials.mutable_difference() = *difference;
  }
  return absl::OkStatus();
}

}  // namespace bench
