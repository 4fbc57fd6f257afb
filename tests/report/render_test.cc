#include "report/render.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"
#include "tests/check.h"

namespace bench {
namespace {

using testing::HasSubstr;

v1::Report ReportOf(const std::string& cases) {
  return FromText<v1::Report>(R"(
      job: 17 state: SUCCEEDED paired: true runner: "r1" machine { cpus: 8 }
      spec { project: "p" base { ref: "main" commit: "1111111111111111" }
             candidate { ref: "x" commit: "2222222222222222" }
             settings { scale: "sf1" noise_threshold: 0.05 max_pairs: 40 } })" +
                              cases);
}

constexpr const char* kSame = R"(
    cases { name: "steady" status: COMPARED pairs: 8
            time { verdict: SAME base: 0.5 candidate: 0.5 ratio: 1 low: 0.99 high: 1.01 }
            metrics { name: "files_scanned" base: 0 candidate: 5 changed: true } })";
constexpr const char* kUnsure = R"(
    cases { name: "unsure" status: COMPARED pairs: 40
            time { base: 1200 candidate: 1230 ratio: 1.025 low: 0.98 high: 1.07 noise: 0.07
                   pairs_to_settle: 60 } })";
constexpr const char* kSlower = R"(
    cases { name: "merge_upsert_10pct" status: COMPARED pairs: 14 regression: true
            time { verdict: WORSE base: 26.1 candidate: 34.2 ratio: 1.31 low: 1.22 high: 1.39 } })";

std::string HeadlineOf(const std::string& cases) { return WithoutMarks(Headline(ReportOf(cases))); }

TEST(Render, ACaseThatOnlyLacksPairsToBeWorseIsNamedInTheHeadline) {
  EXPECT_THAT(HeadlineOf(std::string(kSame) + R"(
                  cases { name: "cut" status: COMPARED pairs: 9
                          time { ratio: 1.4 low: 1.3 high: 1.5 } })"),
              testing::StartsWith("No verdict yet, but cut looks 40% slower and needs more pairs"));
}

TEST(Render, TextPutsTheWorstFirstAndExplainsTheRest) {
  EXPECT_EQ(Render(ReportOf(std::string(kSame) + kUnsure + kSlower), {}),
            R"(1 of 3 cases regressed: merge_upsert_10pct is 31% slower.

- Base: main at 111111111111
- Candidate: x at 222222222222
- Runner: r1, 8 CPUs
- Job 17 of p, scale sf1, threshold 5%, at most 40 pairs

Time
Case                   Base  Candidate  Change  Interval      Verdict
merge_upsert_10pct  26.1 ms    34.2 ms    +31%  +22%..+39%    worse
unsure               1.20 s     1.23 s   +2.5%  -2.0%..+7.0%  inconclusive

Counters that changed in every pair
- steady: files_scanned 0 to 5 (+5)

Inconclusive
- unsure: between 2.0% faster and 7.0% slower after 40 pairs. About 60 pairs
  would settle it: pass --max-pairs 60.

Time, unchanged in 1 case
Case      Base  Candidate  Change  Interval      Verdict
steady  500 µs     500 µs   +0.0%  -1.0%..+1.0%  same
)");
}

TEST(Render, ManyCasesThatTheBudgetCutShortShareOneNote) {
  std::string cases = kUnsure;
  const auto with_one_more = [&](int number) {
    cases += "cases { name: 'c" + std::to_string(number) +
             "' status: COMPARED pairs: 3 time { base: 1 candidate: 1 ratio: 1 } }";
    return Render(ReportOf(cases), {});
  };
  for (int number = 1; number < 5; ++number) with_one_more(number);
  EXPECT_THAT(with_one_more(5), HasSubstr("- c5: no interval for time after 3 pairs."));
  EXPECT_THAT(with_one_more(6), testing::EndsWith(R"(Inconclusive
- 6 cases have too few pairs for an interval: raise --budget.
- unsure: between 2.0% faster and 7.0% slower after 40 pairs. About 60 pairs
  would settle it: pass --max-pairs 60.
)"));
}

TEST(Headline, NeverCallsADoubtASuccess) {
  EXPECT_EQ(HeadlineOf(kUnsure), "No verdict: of 1 case, 1 is inconclusive.");
  EXPECT_EQ(HeadlineOf(std::string(kSame) + kUnsure),
            "No regression found: of 2 cases, 1 is within 5% in time, 1 is inconclusive and 1 has "
            "changed counters.");
  EXPECT_EQ(HeadlineOf("cases { status: NEW } cases { status: REMOVED regression: true }"),
            "Nothing was compared: of 2 cases, 1 was removed and 1 is new.");
  EXPECT_EQ(
      HeadlineOf(std::string(kSlower) + "cases { name: 'sum' status: MISMATCH regression: true }"),
      "2 of 2 cases regressed; the worst, sum, gives a different result.");
}

TEST(Render, TextFitsANarrowTerminal) {
  v1::Report report = ReportOf(std::string(kSlower) + kUnsure);
  for (v1::CaseReport& judged : *report.mutable_cases()) judged.set_name(std::string(90, 'n'));
  for (const std::string& line : Split(Render(report, {.shorten_names = true}), '\n')) {
    EXPECT_LE(Length(line), 80) << line;
  }
}

TEST(Render, WaitingOnABusyMachineMayHaveBeenForACpu) {
  v1::Report report = ReportOf(kSlower);
  *report.mutable_cases(0)->add_metrics() =
      FromText<v1::Metric>("name: 'cpu_ms' base: 20 candidate: 20");
  const auto markdown = [&] { return Render(report, {.format = Format::kMarkdown}); };
  EXPECT_THAT(markdown(), HasSubstr("The extra time is spent waiting.\n"));
  report.mutable_conditions()->set_other_busy_cpus(1);
  EXPECT_THAT(markdown(), HasSubstr("spent waiting. The machine was busy"));
}

TEST(Render, MarkdownFitsACommentAndKeepsTheWorst) {
  v1::Report report = ReportOf(kSame);
  for (int index = 0; index < 2000; ++index) {
    *report.add_cases() = report.cases(0);
    report.mutable_cases(index)->set_name(fmt::format("{:表>80}", index));
  }
  *report.add_cases() = ReportOf(kSlower).cases(0);
  const std::string markdown = Render(report, {.format = Format::kMarkdown});
  EXPECT_LE(markdown.size(), 65536);
  EXPECT_THAT(markdown, HasSubstr("| `merge_upsert_10pct` | 26.1 ms |"));
  EXPECT_THAT(markdown, HasSubstr("Omitted for length"));
}

}  // namespace
}  // namespace bench
