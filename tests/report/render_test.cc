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
            time { base: 1200 candidate: 1230 ratio: 1.025 low: 0.98 high: 1.12 noise: 0.07
                   pairs_to_settle: 60 } seconds_of_pair: 6 })";
constexpr const char* kFaster = R"(
    cases { name: "quick" status: COMPARED pairs: 6 memory { verdict: CLEARED base: 1 ratio: 1 }
            time { verdict: BETTER base: 10 candidate: 5 ratio: 0.5 low: 0.45 high: 0.55 } })";
constexpr const char* kSlower = R"(
    cases { name: "merge_upsert_10pct" status: COMPARED pairs: 14 regression: true
            time { verdict: WORSE base: 26.1 candidate: 34.2 ratio: 1.31 low: 1.22 high: 1.39 } })";

std::string HeadlineOf(const std::string& cases) { return WithoutMarks(Headline(ReportOf(cases))); }

TEST(Render, TextPutsTheWorstFirstAndGivesEachCaseOneRow) {
  EXPECT_EQ(Render(ReportOf(std::string(kSame) + kUnsure + kSlower + kFaster), {}),
            R"(Regressed. merge_upsert_10pct is 31% slower.

Regressions
Case                   Base  Candidate  Change  Bounds      Pairs
merge_upsert_10pct  26.1 ms    34.2 ms    +31%  +22%..+39%     14

Open cases
Case    Change  Bounds       Pairs  Reason
unsure   +2.5%  -2.0%..+12%     40  needs about 60 pairs

Gains
Case      Base  Candidate  Change  Bounds      Pairs
quick  10.0 ms    5.00 ms    -50%  -55%..-45%      6

Cleared: 2 cases. Overall, time changed by -9.5% (-12%..-6.7%).

Counters that changed in every pair
- steady: files_scanned 0 to 5 (+5)

What was measured
- Base: main at 111111111111
- Candidate: x at 222222222222
- Runner: r1, 8 CPUs
- Job 17 of p, scale sf1, threshold 5%, margin 10%, at most 40 pairs
)");
}

TEST(Render, BothBoundsOfALargeSlowdownAreInTimes) {
  EXPECT_EQ(IntervalOfChange(5.9, 21), "5.9x..21x");
  EXPECT_EQ(IntervalOfChange(2, 3), "+100%..+200%");
}

TEST(Render, ACommandStaysOnOneLine) {
  const Document document{"It is open. " + Literal("benchctl continue 17 --env NAME") +
                          " ends it."};
  EXPECT_EQ(ToPlainText(document, 22, /*shorten_names=*/true),
            "It is open.\nbenchctl continue 17 --env NAME\nends it.\n");
  const Document stored{Literal("It is still open. benchctl continue 17 ends it.") +
                        " See job 17."};
  EXPECT_EQ(ToPlainText(stored, 28, /*shorten_names=*/true),
            "It is still open.\nbenchctl continue 17 ends it.\nSee job 17.\n");
}

TEST(Render, APipedTableLinesUpBehindTheNameOfAParametrisedTest) {
  const std::string name = "benchmarks/test_listing.py::test_partitions[files=10000-depth=3]";
  const Table table{{"Case", "Base"}, "lr", {{name, "1 ms"}, {"load", "20 ms"}}};
  const std::string text = ToPlainText({"", {{.table = table}}}, 80, /*shorten_names=*/false);
  EXPECT_THAT(text,
              HasSubstr(name + "   1 ms\nload" + std::string(name.size() - 2, ' ') + "20 ms"));
}

TEST(Render, AReportOfManyCasesFitsAScreenUnlessAllAreAskedFor) {
  std::string cases;
  for (int number = 0; number < 43; ++number) cases += std::string(kUnsure) + kSame;
  const std::string brief = Render(ReportOf(cases), {});
  EXPECT_LE(std::ranges::count(brief, '\n'), 30);
  EXPECT_THAT(brief, HasSubstr("And 35 more, which --all-cases shows."));
  const std::string all = Render(ReportOf(cases), {.all_cases = true});
  const std::vector<std::string> lines = Split(all, '\n');
  for (const char* name : {"steady ", "unsure "})
    EXPECT_EQ(std::ranges::count_if(lines, [&](auto& line) { return line.starts_with(name); }), 43);
}

TEST(Headline, GivesTheOutcomeAndWhatItRestsOn) {
  EXPECT_EQ(HeadlineOf(std::string(kSame) + kFaster),
            "Clear. None of 2 cases is more than 10% slower. 1 is faster.");
  EXPECT_EQ(HeadlineOf(kFaster),
            "Clear. quick is not more than 10% slower or hungrier. It is 50% faster.");
  EXPECT_THAT(HeadlineOf("cases { status: COMPARED time { verdict: BETTER ratio: 0.0125 } }"),
              HasSubstr("It is 80 times faster."));
  EXPECT_EQ(HeadlineOf(std::string(kSame) + kUnsure),
            "Incomplete. 1 of 2 cases is still open. benchctl continue 17 needs about 2 minutes.");
  EXPECT_EQ(
      HeadlineOf(
          "cases { name: 'cut' status: COMPARED pairs: 1 time { ratio: 85 looks_worse: true } }"),
      "Incomplete. 1 of 1 case is still open, and cut looks 85 times slower. benchctl continue 17 "
      "goes on from here.");
  EXPECT_EQ(HeadlineOf("cases { status: FAILED base_result: FAILED }"),
            "Incomplete. 1 of 1 case is still open. More pairs would not change that.");
  EXPECT_EQ(HeadlineOf("cases { status: NEW }"),
            "Incomplete. Nothing was compared, since the two sides share no case.");
  EXPECT_EQ(
      HeadlineOf(std::string(kSlower) + "cases { name: 'sum' status: MISMATCH regression: true }"),
      "Regressed. sum gives a different result. 1 more case regressed.");
}

TEST(Render, TextFitsANarrowTerminal) {
  v1::Report report = ReportOf(std::string(kSlower) + kUnsure);
  for (v1::CaseReport& judged : *report.mutable_cases()) judged.set_name(std::string(90, 'n'));
  for (const std::string& line : Split(Render(report, {.shorten_names = true}), '\n')) {
    EXPECT_LE(Length(line), 80) << line;
  }
}

TEST(Render, WaitingForACpuIsNotWaiting) {
  const auto why = [](const std::string& metrics) {
    v1::Report report = ReportOf(kSlower);
    report.mutable_cases(0)->MergeFrom(
        FromText<v1::CaseReport>("time { base: 30 candidate: 231 ratio: 7.7 } " + metrics));
    *report.mutable_conditions() = FromText<v1::Conditions>("other_busy_cpus: 2 seconds: 60");
    return Render(report, {.format = Format::kMarkdown});
  };
  const std::string grown = "metrics { name: 'cpu_ms' base: 10 candidate: 77 }";
  EXPECT_THAT(why(grown + "metrics { name: 'cpu_wait_ms' base: 20 candidate: 154 }"),
              HasSubstr("The extra time is spent computing."));
  EXPECT_THAT(why("metrics { name: 'cpu_ms' base: 10 candidate: 10 }"
                  "metrics { name: 'cpu_wait_ms' base: 20 candidate: 20 }"),
              HasSubstr("The extra time is spent waiting.\n"));
  EXPECT_THAT(why(grown), testing::Not(HasSubstr("The extra time")));
}

TEST(Render, BytesThatMovedHaveAUnit) {
  v1::Report report = ReportOf(kSlower);
  report.mutable_cases(0)->MergeFrom(
      FromText<v1::CaseReport>("metrics { name: 'io_bytes_read' base: 1600000 candidate: 84523 }"));
  EXPECT_THAT(Render(report, {.format = Format::kMarkdown}),
              HasSubstr("bytes read from 1.60 MB to 84.5 kB"));
}

TEST(Render, MarkdownFitsACommentAndKeepsTheWorst) {
  v1::Report report = ReportOf(kSame);
  for (int index = 0; index < 2000; ++index) {
    *report.add_cases() = report.cases(0);
    report.mutable_cases(index)->set_name(fmt::format("{:表>80}", index));
  }
  *report.add_cases() = ReportOf(kSlower).cases(0);
  const std::string markdown = Render(report, {.format = Format::kMarkdown, .all_cases = true});
  EXPECT_LE(markdown.size(), 65536);
  EXPECT_THAT(markdown, HasSubstr("| `merge_upsert_10pct` | 26.1 ms |"));
  EXPECT_THAT(markdown, HasSubstr("Omitted for length"));
}

}  // namespace
}  // namespace bench
