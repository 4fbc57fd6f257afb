#include "analysis/bisection.h"

#include <cmath>

#include "analysis/rule.h"

namespace bench {
namespace {

using history_record::Bisection;
using history_record::Probe;

// Of one question. Each may take twice the pairs of the one before.
constexpr int kMostTries = 3;
// A commit is good or bad once it is this many standard errors from half of the effect.
constexpr double kClearCall = 2.5;
constexpr double kWidestThreshold = 0.5;

// The one nearest to the middle that has not been skipped.
std::optional<int> Middle(const Bisection& bisection) {
  const int middle = (bisection.good() + bisection.bad()) / 2;
  for (int distance = 0; distance < bisection.bad() - bisection.good(); ++distance) {
    for (const int index : {middle - distance, middle + distance}) {
      const bool is_between = index > bisection.good() && index < bisection.bad();
      if (is_between && std::ranges::count(bisection.skipped(), index) == 0) return index;
    }
  }
  return std::nullopt;
}

// The question's probes as one.
Probe Pooled(const Bisection& bisection) {
  double weights = 0;
  double sum = 0;
  for (const Probe& probe : bisection.probes()) {
    weights += 1 / std::pow(probe.error(), 2);
    sum += probe.log_ratio() / std::pow(probe.error(), 2);
  }
  Probe pooled;
  pooled.set_log_ratio(sum / weights);
  pooled.set_error(1 / std::sqrt(weights));
  return pooled;
}

// Whether more pairs could yet show a change. `cleared` says nothing of a gain.
bool MayHaveChanged(const Bisection& bisection, const Probe& probe) {
  const double least = std::log1p(bisection.submission().settings().noise_threshold());
  return probe.verdict() == v1::INCONCLUSIVE ||
         (probe.verdict() == v1::CLEARED && std::abs(probe.log_ratio()) > least);
}

void MoveOn(Bisection& bisection) {
  bisection.clear_probes();
  bisection.set_stage(Middle(bisection) ? Bisection::SEARCHING : Bisection::CONFIRMING_CULPRIT);
}

int First(const Bisection& bisection) { return bisection.span().first(); }
int Last(const Bisection& bisection) {
  if (bisection.has_span()) return bisection.span().last();
  return bisection.has_end() ? bisection.end() : bisection.refs_size() - 1;
}

void WidenToSpan(Bisection& bisection) {
  bisection.set_good(First(bisection));
  bisection.set_bad(Last(bisection));
}

void StartSearch(Bisection& bisection) {
  WidenToSpan(bisection);
  MoveOn(bisection);
}

void AddPending(Bisection& bisection, int first, int last) {
  if (first >= last) return;
  Bisection::Span& span = *bisection.add_pending();
  span.set_first(first);
  span.set_last(last);
}

void TakeNextSpan(Bisection& bisection) {
  bisection.clear_probes();
  bisection.clear_ratio();
  bisection.clear_is_second_search();
  if (!bisection.pending().empty()) {
    bisection.set_allocated_span(bisection.mutable_pending()->ReleaseLast());
    return bisection.set_stage(Bisection::CONFIRMING_ENDS);
  }
  bisection.clear_span();
  WidenToSpan(bisection);
  bisection.set_stage(bisection.is_for_rest() ? Bisection::NO_DIFFERENCE : Bisection::UNCONFIRMED);
}

void ConfirmSpan(Bisection& bisection, const std::optional<Probe>& probe) {
  if (probe && Agrees(*probe, bisection.effect())) {
    bisection.set_effect(probe->log_ratio());
    return StartSearch(bisection);
  }
  bisection.add_probes();
  // Most spans have no change, so only one that leans the right way gets more pairs.
  const double least = std::log1p(bisection.submission().settings().noise_threshold());
  const bool leans = probe && MayHaveChanged(bisection, *probe) &&
                     std::copysign(1, bisection.effect()) * probe->log_ratio() > least;
  if (!leans || bisection.probes_size() >= kMostTries) TakeNextSpan(bisection);
}

// What was reverted does not make BAD differ from GOOD. The cause is after the revert, or between
// the two, or before the culprit.
bool PassOverIfReverted(Bisection& bisection) {
  const int culprit = bisection.bad();
  const auto revert = std::ranges::find(bisection.reverts(), culprit, &Bisection::Span::first);
  if (revert == bisection.reverts().end()) return false;
  bisection.add_reverted(culprit);
  AddPending(bisection, First(bisection), culprit - 1);
  AddPending(bisection, culprit, std::min(revert->last() - 1, Last(bisection)));
  AddPending(bisection, revert->last(), Last(bisection));
  TakeNextSpan(bisection);
  return true;
}

// Follows a failure, or what got worse, or else what got better, by the most. If a measure was
// asked for, a failure comes last.
void ConfirmEnds(Bisection& bisection, const v1::Report& report) {
  std::optional<std::tuple<bool, bool, double>> most;
  const std::string wanted = bisection.measure();
  bool is_measured = false;
  bool is_open = false;
  bool is_busy = false;
  Bisection unsettled;  // What moved most, of those without a verdict.
  for (const v1::CaseReport& judged : report.cases()) {
    for (const auto& [measure, probe] : ProbesOf(judged)) {
      const bool is_in_the_way =
          measure == kFailure && probe.verdict() == v1::WORSE && bisection.change() == 0;
      if (!wanted.empty() && measure != wanted && !is_in_the_way) continue;
      is_measured = true;
      is_open |= MayHaveChanged(bisection, probe);
      is_busy |= measure == TimeMeasure().name && judged.doubt() == v1::CaseReport::BUSY_MACHINE;
      if (MayHaveChanged(bisection, probe) &&
          std::abs(probe.log_ratio()) > std::abs(unsettled.effect())) {
        unsettled.set_case_name(judged.name());
        unsettled.set_measure(measure);
        unsettled.set_effect(probe.log_ratio());
      }
      const std::tuple rank((measure == kFailure) == wanted.empty(), probe.verdict() == v1::WORSE,
                            std::abs(probe.log_ratio()));
      if (!Agrees(probe, probe.log_ratio()) || rank <= most) continue;
      most = rank;
      bisection.set_case_name(judged.name());
      bisection.set_measure(measure);
      bisection.set_effect(probe.log_ratio());
      bisection.set_bad_status(judged.status());
      bisection.set_error(judged.message());
    }
  }
  bisection.set_unexplained(bisection.effect());
  if (bisection.measure() == kFailure && wanted != kFailure) bisection.set_sought(wanted);
  if (most) return StartSearch(bisection);
  if (!is_measured) {
    const v1::CaseReport& judged =
        report.cases().empty() ? v1::CaseReport::default_instance() : report.cases(0);
    bisection.set_is_bad_input(judged.message().empty());
    bisection.set_message(judged.message().empty()
                              ? "the case has no such measure. A counter must be one of its costs."
                              : judged.message());
    return bisection.set_stage(Bisection::FAILED);
  }
  bisection.add_probes();
  if (is_open && bisection.probes_size() < kMostTries) return;
  if (is_busy)
    bisection.set_message("The ends want different numbers of CPUs. Use an idle machine.");
  if (is_busy ||
      std::abs(unsettled.effect()) > std::log1p(report.spec().settings().noise_threshold())) {
    bisection.MergeFrom(unsettled);
    return bisection.set_stage(Bisection::INCONCLUSIVE);
  }
  bisection.set_stage(Bisection::NO_DIFFERENCE);
  if (is_open) bisection.set_message("Not all was settled, so a small one may hide in the noise.");
}

const v1::CaseReport& FollowedCase(const Bisection& bisection, const v1::Report& report) {
  return *std::ranges::find(report.cases(), bisection.case_name(), &v1::CaseReport::name);
}

// Nothing if the commit can't tell: it does not build, or it fails in another way.
std::optional<Probe> ProbeFor(const Bisection& bisection, const v1::Report& report) {
  std::optional<Probe> probe = FindProbe(report, bisection.case_name(), bisection.measure());
  if (!probe || bisection.measure() != kFailure || probe->log_ratio() == 0) return probe;
  const v1::CaseReport::Status status = FollowedCase(bisection, report).status();
  if (status == bisection.bad_status()) return probe;
  if (status != v1::CaseReport::MISMATCH) return std::nullopt;
  // What gives another result does not fail yet.
  probe->set_log_ratio(0);
  probe->set_verdict(v1::SAME);
  return probe;
}

void Search(Bisection& bisection, const std::optional<Probe>& probe) {
  const int index = Middle(bisection).value();
  if (!probe) {
    bisection.add_skipped(index);
    return MoveOn(bisection);
  }
  *bisection.add_probes() = *probe;
  const Probe pooled = Pooled(bisection);
  const double beyond_half =
      std::copysign(1, bisection.effect()) * (pooled.log_ratio() - bisection.effect() / 2);
  if (std::abs(beyond_half) < kClearCall * pooled.error() && bisection.probes_size() < kMostTries)
    return;
  beyond_half > 0 ? bisection.set_bad(index) : bisection.set_good(index);
  MoveOn(bisection);
}

void ConfirmCulprit(Bisection& bisection, const v1::Report& report) {
  const std::optional<Probe> probe = ProbeFor(bisection, report);
  if (probe && Agrees(*probe, bisection.effect())) {
    if (bisection.bad() == bisection.good() + 1 && PassOverIfReverted(bisection)) return;
    bisection.set_error(FollowedCase(bisection, report).message());
    if (bisection.measure() != kFailure) bisection.set_ratio(std::exp(probe->log_ratio()));
    return bisection.set_stage(bisection.bad() == bisection.good() + 1 ? Bisection::FOUND
                                                                       : Bisection::RANGE);
  }
  bisection.add_probes();
  if (probe && MayHaveChanged(bisection, *probe) && bisection.probes_size() < kMostTries) return;
  if (!bisection.is_second_search()) {
    // One wrong call leads astray for good. The builds are cached, so a second search is cheap.
    bisection.set_is_second_search(true);
    return StartSearch(bisection);
  }
  // A change that is spread over many commits passes its half-way mark somewhere, to no purpose.
  WidenToSpan(bisection);
  bisection.set_stage(Bisection::UNCONFIRMED);
}

bool IsAtFirstQuestion(const Bisection& bisection) {
  return bisection.stage() == Bisection::CONFIRMING_ENDS && !bisection.has_span();
}

void AdvanceSearch(Bisection& bisection, const v1::Report& report) {
  const v1::Ending::Cause cause = report.ending().cause();
  const bool is_commits_fault = report.state() == v1::FAILED && cause == v1::Ending::BROKEN_CODE;
  if (report.state() != v1::SUCCEEDED && (!is_commits_fault || IsAtFirstQuestion(bisection))) {
    bisection.set_message(report.ending().message());
    bisection.set_is_bad_input(cause == v1::Ending::BAD_INPUT);
    return bisection.set_stage(Bisection::FAILED);
  }
  if (IsAtFirstQuestion(bisection)) return ConfirmEnds(bisection, report);
  if (bisection.stage() == Bisection::CONFIRMING_CULPRIT) return ConfirmCulprit(bisection, report);
  const auto next = bisection.stage() == Bisection::SEARCHING ? Search : ConfirmSpan;
  next(bisection, ProbeFor(bisection, report));
}

void CopyFinding(const Bisection& from, Bisection& to) {
  to.set_stage(from.stage());
  to.set_case_name(from.case_name());
  to.set_measure(from.measure());
  to.set_effect(from.effect());
  to.set_bad_status(from.bad_status());
  to.set_good(from.good());
  to.set_bad(from.bad());
  from.has_ratio() ? to.set_ratio(from.ratio()) : to.clear_ratio();
  from.has_end() ? to.set_end(from.end()) : to.clear_end();
  to.set_subject(from.subject());
  to.set_error(from.error());
  to.set_message(from.message());
}

// When a search has ended, and a failure was in the way of what is sought.
void LookBeforeFailure(Bisection& bisection) {
  if (bisection.stage() == Bisection::FAILED) return;
  const bool has_finding = bisection.stage() != Bisection::NO_DIFFERENCE;
  if (has_finding) CopyFinding(bisection, *bisection.add_findings());
  const bool is_failure = has_finding && bisection.measure() == kFailure;
  if (const int last_good = bisection.good(); is_failure && last_good > 0) {
    CopyFinding({}, bisection);
    bisection.set_measure(bisection.sought());
    bisection.set_end(last_good);
    bisection.clear_probes();
    bisection.clear_span();
    bisection.clear_pending();
    bisection.clear_is_second_search();
  } else if (bisection.sought().empty() || is_failure || !has_finding) {
    CopyFinding(bisection.findings(0), bisection);
  }
}

}  // namespace

std::optional<Bisection> SearchForTheRest(const Bisection& found) {
  if (found.stage() != Bisection::FOUND || !found.has_ratio()) return std::nullopt;
  const double left = found.unexplained() - std::log(found.ratio());
  if (std::copysign(1, found.effect()) * left <=
      std::log1p(found.submission().settings().noise_threshold()))
    return std::nullopt;
  Bisection rest = found;
  rest.clear_id();
  rest.clear_jobs();
  rest.set_is_for_rest(true);
  rest.set_unexplained(left);
  AddPending(rest, First(found), found.good());
  AddPending(rest, found.bad(), Last(found));
  TakeNextSpan(rest);
  return HasEnded(rest) ? std::nullopt : std::optional(std::move(rest));
}

v1::Submission NextComparison(const Bisection& bisection) {
  v1::Submission submission = bisection.submission();
  v1::Settings& settings = *submission.mutable_settings();
  settings.set_max_pairs(std::min(settings.max_pairs() << bisection.probes_size(), kMostPairs));
  // The search has one base throughout, whose dependencies each candidate starts from.
  int base = First(bisection);
  int candidate = Last(bisection);
  if (bisection.stage() == Bisection::SEARCHING) {
    candidate = Middle(bisection).value();
    // So that the job stops once it is clear which half this is in.
    settings.set_noise_threshold(
        std::min(std::expm1(std::abs(bisection.effect()) / 2), kWidestThreshold));
  } else if (bisection.stage() == Bisection::CONFIRMING_CULPRIT) {
    base = bisection.good();
    candidate = bisection.bad();
  }
  // It follows any change beyond the threshold, in either direction.
  if (!settings.has_margin() || !IsAtFirstQuestion(bisection))
    settings.set_margin(settings.noise_threshold());
  settings.set_settles_both_ways(true);
  if (!IsAtFirstQuestion(bisection)) {
    settings.clear_cases();
    settings.add_cases(bisection.case_name());
  }
  if (bisection.measure() == kFailure) settings.set_max_pairs(1);
  settings.set_awaited_measure(bisection.measure());
  submission.set_base_ref(bisection.refs(base));
  submission.set_candidate_ref(bisection.refs(candidate));
  return submission;
}

void Advance(Bisection& bisection, const v1::Report& report) {
  if (report.state() == v1::CANCELLED) return bisection.set_stage(Bisection::CANCELLED);
  AdvanceSearch(bisection, report);
  if (HasEnded(bisection) && bisection.has_sought()) LookBeforeFailure(bisection);
}

}  // namespace bench
