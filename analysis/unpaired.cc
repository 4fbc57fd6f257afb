#include "analysis/unpaired.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/robust.h"
#include "base/text.h"

namespace bench {
namespace {

using v1::CaseReport;

constexpr size_t kMaxFailureLength = 1000;

const v1::Sample* Fastest(const UnpairedCase* side) {
  if (side == nullptr || side->failure || side->samples.empty()) return nullptr;
  return &*std::ranges::min_element(side->samples, {}, &v1::Sample::elapsed_ms);
}

std::vector<double> SortedTimes(const UnpairedCase& side) {
  std::vector<double> times;
  times.reserve(side.samples.size());
  for (const v1::Sample& sample : side.samples) times.push_back(sample.elapsed_ms());
  std::ranges::sort(times);
  return times;
}

v1::Verdict Classify(double base, double candidate, double threshold) {
  // Without the margin, 1.00 against 1.05 would fall on the other side from 100 against 105.
  if (std::abs(candidate - base) / base <= threshold + 1e-9) return v1::SAME;
  return candidate > base ? v1::WORSE : v1::BETTER;
}

// All of the quick side's samples but its slowest beat all of the other's. Equal builds with five
// samples each do that 1 time in 21.
bool StandsApart(const std::vector<double>& quick, const std::vector<double>& slow) {
  return quick[quick.size() - (quick.size() > 2 ? 2 : 1)] < slow.front();
}

// What the samples other than each side's fastest say, if every one of them says it.
std::optional<v1::Verdict> ClearChangeOfTheRest(const std::vector<double>& base,
                                                const std::vector<double>& candidate,
                                                double threshold) {
  if (base.size() < 3 || candidate.size() < 3) return std::nullopt;
  if (Classify(base.back(), candidate[1], threshold) == v1::WORSE) return v1::WORSE;
  if (Classify(base[1], candidate.back(), threshold) == v1::BETTER) return v1::BETTER;
  return std::nullopt;
}

// The row count, if all samples agree on one.
std::optional<double> Rows(const UnpairedCase& side) {
  std::set<std::optional<double>> counts;
  for (const v1::Sample& sample : side.samples) {
    const auto rows = sample.metrics().find("rows_processed");
    counts.insert(rows == sample.metrics().end() ? std::nullopt : std::optional(rows->second));
  }
  return counts.size() == 1 ? *counts.begin() : std::nullopt;
}

void AddNumbers(const v1::Sample* base, const v1::Sample* candidate, CaseReport& report) {
  std::map<std::string, v1::Metric> metrics;
  if (base != nullptr) {
    report.mutable_time()->set_base(base->elapsed_ms());
    for (const auto& [name, value] : base->metrics()) metrics[name].set_base(value);
  }
  if (candidate != nullptr) {
    report.mutable_time()->set_candidate(candidate->elapsed_ms());
    for (const auto& [name, value] : candidate->metrics()) metrics[name].set_candidate(value);
  }
  for (auto& [name, metric] : metrics) {
    metric.set_name(name);
    *report.add_metrics() = std::move(metric);
  }
}

void JudgeTimes(const std::vector<double>& base, const std::vector<double>& candidate,
                double threshold, CaseReport& report) {
  const double ratio = candidate.front() / base.front();
  const v1::Verdict verdict = Classify(base.front(), candidate.front(), threshold);
  bool borne_out = false;
  if (verdict == v1::WORSE) {
    report.set_label(fmt::format("{:.2f}x slower", ratio));
    borne_out = StandsApart(base, candidate);
  } else if (verdict == v1::BETTER) {
    report.set_label(fmt::format("+{:.2f}x faster", base.front() / candidate.front()));
    borne_out = StandsApart(candidate, base);
  } else {
    report.set_label("no change");
    borne_out = Classify(Median(base), Median(candidate), threshold) == v1::SAME;
  }
  if (ClearChangeOfTheRest(base, candidate, threshold).value_or(verdict) != verdict) {
    report.set_label("inconclusive");
    borne_out = false;
  }
  report.mutable_time()->set_ratio(ratio);
  if (borne_out) {
    report.mutable_time()->set_verdict(verdict);
    report.set_regression(verdict == v1::WORSE);
  } else {
    report.set_message(fmt::format(
        "Inconclusive: the other samples do not bear out the fastest. The base took {:.2f} to "
        "{:.2f} ms (median {:.2f}), the candidate {:.2f} to {:.2f} ms (median {:.2f}).",
        base.front(), base.back(), Median(base), candidate.front(), candidate.back(),
        Median(candidate)));
  }
}

std::string WhyNoTime(const char* name, const UnpairedCase& side) {
  if (side.failure)
    return fmt::format("The {} failed: {}.", name, Quote(*side.failure, kMaxFailureLength));
  return fmt::format("The {} has no usable sample.", name);
}

}  // namespace

CaseReport JudgeUnpaired(const UnpairedCase* base, const UnpairedCase* candidate, double threshold,
                         bool like_machines) {
  CaseReport report;
  report.set_name((base != nullptr ? base : candidate)->name);
  AddNumbers(Fastest(base), Fastest(candidate), report);
  report.set_label("incomparable");
  if (base == nullptr || candidate == nullptr) {
    report.set_status(base == nullptr ? CaseReport::NEW : CaseReport::REMOVED);
    report.set_label(base == nullptr ? "new" : "removed");
    report.set_regression(candidate == nullptr || candidate->failure.has_value());
    if (candidate != nullptr && candidate->failure) {
      report.set_message(WhyNoTime("candidate", *candidate));
    }
  } else if (Fastest(base) == nullptr || Fastest(candidate) == nullptr) {
    report.set_status(CaseReport::FAILED);
    // A base that worked has no samples if the candidate kept the case from being timed.
    report.set_regression(Fastest(base) != nullptr || (candidate->failure && !base->failure));
    report.set_message(report.regression() ? WhyNoTime("candidate", *candidate)
                                           : WhyNoTime("base", *base));
  } else if (const auto expected = Rows(*base), actual = Rows(*candidate);
             expected && actual && expected != actual) {
    report.set_status(CaseReport::MISMATCH);
    report.set_regression(true);
    report.set_message(fmt::format("The results differ: the base has {} rows, the candidate {}.",
                                   *expected, *actual));
  } else {
    report.set_status(CaseReport::COMPARED);
    if (like_machines) JudgeTimes(SortedTimes(*base), SortedTimes(*candidate), threshold, report);
  }
  return report;
}

}  // namespace bench
