#include "report/pull_request_comment.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "report/render.h"
#include "tests/check.h"

namespace bench {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

CommentFacts Facts() {
  return {.report = FromText<v1::Report>(R"(job: 17 state: SUCCEEDED paired: true
              spec { project: "p" base { ref: "main" commit: "11" } candidate { ref: "pr:1" commit: "22" }
                     settings { suite: "all" scale: "sf1" cases: "a'; $(b) c" noise_threshold: 0.05 max_pairs: 40 } })"),
          .page = "https://example.org/jobs/17",
          .ending = "<!-- end -->"};
}

TEST(PullRequestComment, OfTwoThousandCasesKeepsTheRegressionAndWholeRows) {
  CommentFacts facts = Facts();
  for (int i = 0; i < 2000; ++i) {
    v1::CaseReport& judged = *facts.report.add_cases() = FromText<v1::CaseReport>(fmt::format(
        "status: COMPARED regression: true time {{ verdict: WORSE base: 1 candidate: {0} "
        "ratio: {0} }}",
        i < 1999 ? 2 : 3));
    judged.set_name(fmt::format("{:ü>80}", i));
  }
  const std::string comment = RenderComment(facts);
  EXPECT_LE(comment.size(), kMaxCommentBytes);
  EXPECT_THAT(comment, StartsWith("**Regressed."));
  EXPECT_THAT(comment, HasSubstr("1999` | 1"));
  EXPECT_THAT(comment, HasSubstr("(https://example.org/jobs/17)"));
  EXPECT_THAT(comment, EndsWith("\n<!-- end -->"));
  size_t rows = 0;
  for (const std::string& line : Split(comment, '\n')) {
    if (!line.starts_with("| `")) continue;
    ++rows;
    EXPECT_THAT(line, EndsWith("00% |"));
  }
  EXPECT_THAT(comment, HasSubstr(fmt::format("And {} more", 2000 - rows)));
}

TEST(PullRequestComment, AnIncompleteOneSaysWhatACommenterCanDo) {
  CommentFacts facts = Facts();
  *facts.report.add_cases() = FromText<v1::CaseReport>("name: 'a' status: PENDING");
  facts.line_to_repeat = "run benchmark";
  const std::string comment = RenderComment(facts);
  EXPECT_THAT(comment, StartsWith("**Incomplete."));
  EXPECT_THAT(comment, HasSubstr("To measure again, comment `run benchmark`."));
  EXPECT_THAT(comment, HasSubstr("raise the bot"));
}

TEST(PullRequestComment, FitsWhenEvenTheWarningsAreTooLong) {
  CommentFacts facts = Facts();
  facts.newer_head = "33";
  for (int i = 0; i < 1000; ++i) facts.report.add_warnings(std::string(100, 'w'));
  const std::string comment = RenderComment(facts);
  EXPECT_LE(comment.size(), kMaxCommentBytes);
  EXPECT_THAT(comment, HasSubstr("outdated"));
}

TEST(PullRequestComment, ItsCommandIsSafeToPaste) {
  EXPECT_THAT(RenderComment(Facts()),
              HasSubstr(R"(benchctl compare 11 22 all --case='a'\''; $(b) c' --)"));
}

}  // namespace
}  // namespace bench
