#include "analysis/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace bench {
namespace {

using v1::CaseReport;
using v1::Trial;

// Equal builds reach odds of x with a chance of at most 1 in x, however often one looks.
constexpr double kOddsToBlameAResult = 1000;
constexpr int kMostProcessesToBlame = 60;
constexpr int kRowsInMessage = 5;

const std::string& KnownAnswer(const v1::CaseTrials& trials) {
  return (trials.base().right_hash().empty() ? trials.candidate() : trials.base()).right_hash();
}

int Giving(const std::string& hash, const Trial& side) {
  return static_cast<int>(std::ranges::count(side.result_hashes(), hash));
}

// That one side never strays and the other does, always or at some rate, against the likeliest rate
// that they could share (Wasserman, Ramdas and Balakrishnan, "Universal inference", 2020).
double OddsOfStraying(int steady_processes, int processes, int strays) {
  const int others = processes - strays;
  const double rate = static_cast<double>(strays) / (processes + steady_processes);
  const double if_equal = std::pow(rate, strays) * std::pow(1 - rate, others + steady_processes);
  return ((others == 0 ? 1 : 0) + std::beta(strays + 1, others + 1)) / 2 / if_equal;
}

Agreement Weigh(const v1::CaseTrials& trials, int cases) {
  const std::string& right = KnownAnswer(trials);
  const bool is_reached = Giving(right, trials.base()) + Giving(right, trials.candidate()) > 0;
  for (const bool of_candidate : {true, false}) {
    const Trial& suspect = of_candidate ? trials.candidate() : trials.base();
    const Trial& other = of_candidate ? trials.base() : trials.candidate();
    if (!IsSteady(other) || (is_reached && IsWrong(trials, other))) continue;
    const int processes = suspect.result_hashes_size();
    const int strays = processes - Giving(other.result_hashes(0), suspect);
    if (strays == 0) return Agreement::kAgree;
    // A result that sets the standard can't have strayed from it.
    const int steady = other.result_hashes_size() - (is_reached ? 0 : 1);
    if (OddsOfStraying(steady, processes, strays) >= kOddsToBlameAResult * cases)
      return of_candidate ? Agreement::kCandidateStrays : Agreement::kBaseStrays;
    if (processes < kMostProcessesToBlame) return Agreement::kUnsure;
  }
  return Agreement::kVarying;
}

std::string WhatItGives(const v1::CaseTrials& trials, const Trial& side) {
  if (KnownAnswer(trials).empty()) return IsSteady(side) ? "one steady result" : "varying results";
  if (!IsWrong(trials, side)) return "the right result";
  return IsSteady(side) ? "a wrong result" : "varying results";
}

std::string Sentence(const v1::CaseTrials& trials, const CaseReport::Wrong& wrong) {
  const Trial& base = trials.base();
  const Trial& candidate = trials.candidate();
  if (base.result_hashes().empty()) return "The candidate's result is wrong.";
  if (candidate.result_hashes().empty()) return "The result is wrong.";
  const bool are_steady = IsSteady(base) && IsSteady(candidate);
  std::string lead = base.may_vary() ? "The printed output differs" : "The results differ";
  if (wrong.candidate()) lead = wrong.base() ? "Both sides are wrong" : "The candidate is wrong";
  if (wrong.base() && !wrong.candidate()) lead = "The base was wrong";
  if (!are_steady || wrong.base() != wrong.candidate()) {
    return fmt::format("{}: the base gives {}, and the candidate {}.", lead,
                       WhatItGives(trials, base), WhatItGives(trials, candidate));
  }
  if (trials.has_difference() || base.result_hashes(0) == candidate.result_hashes(0))
    return lead + ".";
  return fmt::format("{}: the base's hash is {}, the candidate's {}.", lead,
                     Quote(Shorten(base.result_hashes(0), 24)),
                     Quote(Shorten(candidate.result_hashes(0), 24)));
}

std::string ShowRows(const v1::RowDifference& difference, const char* first, const char* second) {
  std::string text =
      fmt::format("\n{} in the {}, and {} in the {}.", Count(difference.base_rows(), "row"), first,
                  difference.candidate_rows(), second);
  if (const auto& columns = difference.columns(); !columns.empty())
    text += "\nColumns that differ: " + Join({columns.begin(), columns.end()}, ", ");
  for (const auto& [side, rows, count] :
       {std::tuple{first, &difference.only_base(), difference.only_base_count()},
        {second, &difference.only_candidate(), difference.only_candidate_count()}}) {
    if (count > 0) text += fmt::format("\nOnly in the {}:", side);
    const int shown = std::min(rows->size(), kRowsInMessage);
    for (int row = 0; row < shown; ++row) text += "\n  " + rows->Get(row);
    if (count > shown) text += fmt::format("\n  and {} more", count - shown);
  }
  return Printable(text);
}

CaseReport::Doubt DoubtOf(Agreement agreement, bool has_wrong_side) {
  if (agreement == Agreement::kUnsure) return CaseReport::UNSURE_RESULTS;
  if (has_wrong_side) return CaseReport::WRONG_RESULTS;
  if (agreement == Agreement::kOneSided) return CaseReport::ONE_SIDED_RESULTS;
  const bool varies = agreement == Agreement::kVarying || agreement == Agreement::kBaseStrays;
  return varies ? CaseReport::VARYING_RESULTS : CaseReport::NO_DOUBT;
}

void AddChangedTraits(const v1::CaseTrials& trials, CaseReport& report) {
  const auto& before = trials.base().traits();
  const auto& after = trials.candidate().traits();
  for (const auto& [name, value] : std::map(before.begin(), before.end())) {
    if (!after.contains(name) || after.at(name) == value) continue;
    CaseReport::TraitChange& change = *report.add_changed_traits();
    change.set_name(name);
    change.set_base(value);
    change.set_candidate(after.at(name));
  }
}

}  // namespace

bool IsSteady(const Trial& side) {
  const auto& hashes = side.result_hashes();
  return !side.has_varied() &&
         std::ranges::adjacent_find(hashes, std::not_equal_to()) == hashes.end();
}

bool IsWrong(const v1::CaseTrials& trials, const Trial& side) {
  const std::string& right = KnownAnswer(trials);
  return !right.empty() && Giving(right, side) < side.result_hashes_size();
}

Agreement AgreementOf(const v1::CaseTrials& trials, int cases) {
  const auto& base = trials.base().result_hashes();
  const auto& candidate = trials.candidate().result_hashes();
  if (base.empty() != candidate.empty()) return Agreement::kOneSided;
  // The sides of a pair share a seed and take as many steps, so they may vary together.
  if (std::ranges::equal(base, candidate)) {
    return Giving(kEmptyResult, trials.base()) == base.size() ? Agreement::kUnchecked
                                                              : Agreement::kAgree;
  }
  const Agreement weighed = Weigh(trials, cases);
  const bool is_noise = weighed == Agreement::kVarying || weighed == Agreement::kBaseStrays;
  return is_noise && trials.base().may_vary() ? Agreement::kUnchecked : weighed;
}

bool IsMismatch(const v1::CaseTrials& trials, int cases) {
  const Agreement agreement = AgreementOf(trials, cases);
  return agreement == Agreement::kCandidateStrays ||
         (agreement == Agreement::kBaseStrays && IsWrong(trials, trials.base()));
}

void JudgeResults(const v1::CaseTrials& trials, int cases, CaseReport& report) {
  const Agreement agreement = AgreementOf(trials, cases);
  if (!KnownAnswer(trials).empty()) {
    CaseReport::Wrong& wrong = *report.mutable_wrong();
    wrong.set_base(IsWrong(trials, trials.base()));
    wrong.set_candidate(IsWrong(trials, trials.candidate()));
    const Trial& side = wrong.candidate() ? trials.candidate() : trials.base();
    if (side.has_error()) *wrong.mutable_error() = side.error();
  }
  const bool has_wrong_side = report.wrong().base() || report.wrong().candidate();
  const bool has_both = trials.has_candidate() && trials.base().result() == Trial::WORKED;
  if (has_both) {
    report.set_doubt(DoubtOf(agreement, has_wrong_side));
    report.set_is_unchecked(agreement == Agreement::kUnchecked);
    AddChangedTraits(trials, report);
  }
  const bool differs = agreement != Agreement::kUnchecked && agreement != Agreement::kOneSided &&
                       agreement != Agreement::kAgree;
  if (!differs && !has_wrong_side) return;
  std::string message = Sentence(trials, report.wrong());
  if (agreement == Agreement::kUnsure) message += " That may yet be chance.";
  if (differs && trials.has_difference()) {
    *report.mutable_difference() = trials.difference();
    message += ShowRows(trials.difference(), "base", "candidate");
  } else if (report.wrong().has_error()) {
    message += ShowRows(report.wrong().error(), "right answer", "result");
  }
  report.set_message(message);
}

bool HasWrongResult(const CaseReport& judged, bool of_candidate) {
  if (!judged.has_wrong()) return of_candidate && judged.status() == CaseReport::MISMATCH;
  return of_candidate ? judged.wrong().candidate() : judged.wrong().base();
}

}  // namespace bench
