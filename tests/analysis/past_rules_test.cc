// `verify` derives a stored job's verdicts again. A failure here is a broken promise: mend the
// code, not the data.
#include <gtest/gtest.h>

#include "base/text.h"
#include "report/report_audit.h"
#include "tests/analysis/past_jobs.h"

namespace bench {
namespace {

TEST(PastRules, JudgeAsTheirReleaseDid) {
  const std::string text = Must(ReadFile("tests/data/past-rules.txt", kMiB));
  const std::vector<std::string> lines = Split(Trim(text), '\n');
  const auto judged = JudgePastJobs();
  ASSERT_EQ(judged.size(), lines.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto& [job, report] = judged[i];
    ASSERT_TRUE(lines[i].starts_with(job + ": "));
    const auto expected = FromText<v1::CaseReport>(lines[i].substr(job.size() + 2));
    EXPECT_EQ(DifferencesOfVerdicts(expected, report), "") << job << ", " << report.name();
  }
}

}  // namespace
}  // namespace bench
