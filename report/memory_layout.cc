#include "report/memory_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/phrases.h"

namespace bench {
namespace {

std::string Bar(double share) {
  constexpr double kWidth = 36;
  std::string bar;
  for (long i = 0; i < std::max(std::lround(share * kWidth), 1L); ++i) bar += "█";
  return bar;
}

std::string Findings(const v1::MemoryFit& fit, const v1::Settings& settings) {
  std::vector<std::string> sentences = {fit.passed() ? "Passes." : "Fails."};
  if (fit.has_slope()) {
    sentences.push_back(
        fmt::format("Each MB of input needs {:.2f} MB more memory, and the budget is {:g}.",
                    fit.slope(), settings.budget_ratio()));
  }
  if (std::ranges::any_of(fit.points(), &v1::MemoryPoint::stopped)) {
    sentences.emplace_back("It was stopped at its memory cap.");
  } else if (!fit.has_slope()) {
    sentences.emplace_back("A slope takes two input sizes, and it was measured at one.");
  }
  if (fit.keeps_growing()) {
    sentences.push_back(
        "It keeps growing over repeated calls" +
        (fit.has_bytes_per_call() ? ", by " + Bytes(fit.bytes_per_call()) + " each." : "."));
  }
  return Join(sentences, " ");
}

}  // namespace

std::string MemoryHeadline(const v1::Report& report) {
  std::vector<std::string> failing;
  size_t supported = 0;
  for (const v1::CaseReport& judged : report.cases()) {
    if (judged.status() == v1::CaseReport::UNSUPPORTED) continue;
    ++supported;
    if (!judged.fit().passed()) failing.push_back(Literal(judged.name()));
  }
  const size_t passing = supported - failing.size();
  const size_t unsupported = report.cases_size() - supported;
  failing.resize(std::min<size_t>(failing.size(), 5));
  return fmt::format("{} of {} within the memory budget{}.{}", passing,
                     Count(supported, "case") + (passing == 1 ? " is" : " are"),
                     failing.empty() ? "" : "; not " + Join(failing, ", "),
                     unsupported == 0 ? "" : fmt::format(" Unsupported: {}.", unsupported));
}

Section MemorySection(const v1::CaseReport& judged, const v1::Settings& settings) {
  const v1::MemoryFit& fit = judged.fit();
  Section section{.paragraph = Literal(judged.name()) + ": " + Findings(fit, settings),
                  .table = {{"Input", "Calls", "Peak", "Plot"}, "rrrl"}};
  double most = 1;
  for (const v1::MemoryPoint& point : fit.points())
    most = std::max(most, static_cast<double>(point.peak_bytes()));
  std::vector<v1::MemoryPoint> points(fit.points().begin(), fit.points().end());
  std::ranges::stable_sort(points, {}, &v1::MemoryPoint::calls);
  for (const v1::MemoryPoint& point : points) {
    const double peak = std::max(static_cast<double>(point.peak_bytes()), 0.0);
    section.table.rows.push_back({fmt::format("{} MB", point.input_mb()),
                                  std::to_string(point.calls()), Bytes(peak),
                                  Bar(peak / most) + (point.stopped() ? " stopped" : "")});
  }
  return section;
}

}  // namespace bench
