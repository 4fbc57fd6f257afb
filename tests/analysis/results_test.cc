#include "analysis/results.h"

#include <gmock/gmock.h>

#include <random>

#include "analysis/case_judge.h"
#include "analysis/outcome.h"
#include "analysis/rule_3.h"
#include "tests/check.h"

namespace bench {
namespace {

using v1::CaseReport;

// Each letter is the result of one process. The known answer, if any, is "r".
CaseReport JudgeLetters(const std::string& base, const std::string& candidate, bool is_known) {
  v1::CaseTrials trials;
  for (const char hash : base) trials.mutable_base()->add_result_hashes({hash});
  for (const char hash : candidate) trials.mutable_candidate()->add_result_hashes({hash});
  if (is_known) trials.mutable_base()->set_right_hash("r");
  Rule3 rule({FromText<v1::Settings>("noise_threshold: 0.05 max_pairs: 40"), 1});
  rule.AddCase(v1::Case(), 0);
  for (int pair = 0; pair < 9; ++pair) rule.Add(0, PairOfTimings(std::array{1.0}, std::array{1.0}));
  return JudgeCase({}, trials, rule, 0);
}

TEST(Results, TheReportSaysWhichSideIsAtFault) {
  const std::vector<std::tuple<const char*, const char*, bool, bool, const char*>> rows = {
      {"rrrrrr", "aaaaaa", true, true, "The candidate is wrong: the base gives the right result"},
      {"aaaaaa", "rrrrrr", true, false, "The base was wrong: the base gives a wrong result"},
      {"abcdef", "rrrrrr", true, false, "gives varying results, and the candidate the right"},
      {"aaaaaa", "aaaaaa", true, false, "Both sides are wrong."},
      {"aaaaaa", "bbbbbb", true, true, "Both sides are wrong: the base's hash is 'a'"},
      {"rrarrr", "rrrrar", true, false, "Both sides are wrong"},
      {"aaaaaa", "bcdefg", false, true, "one steady result, and the candidate varying results"},
      {"bcdefg", "aaaaaa", false, false, "the base gives varying results, and the candidate one"},
      {"aaaaaa", "aaaaab", false, false, "That may yet be chance."},
  };
  for (const auto& [base, candidate, is_known, regression, words] : rows) {
    const CaseReport judged = JudgeLetters(base, candidate, is_known);
    EXPECT_THAT(judged.message(), testing::HasSubstr(words));
    EXPECT_EQ(judged.regression(), regression) << words;
    EXPECT_EQ(judged.has_wrong(), is_known) << words;
    EXPECT_FALSE(IsCleared(judged)) << words;
  }
  EXPECT_TRUE(IsCleared(JudgeLetters("rrr", "rrr", true)));
  EXPECT_TRUE(IsCleared(JudgeLetters("abc", "abc", false)));
}

TEST(Results, EqualBuildsThatWobbleStayInsideTheAllowance) {
  constexpr int kJobs = 4000;
  std::mt19937_64 random(33);
  for (const double rate : {1.0 / 9, 0.3, 0.5, 0.9}) {
    std::bernoulli_distribution wobbles(rate);
    int blamed = 0;
    for (int job = 0; job < kJobs; ++job) {
      v1::CaseTrials trials;
      if (job % 2 == 0) trials.mutable_base()->set_right_hash("usual");
      for (int process = 0;
           process < 100 && AgreementOf(trials, 1) != Agreement::kVarying && !IsMismatch(trials, 1);
           ++process) {
        for (v1::Trial* side : {trials.mutable_base(), trials.mutable_candidate()})
          side->add_result_hashes(wobbles(random) ? "other" : "usual");
      }
      blamed += AgreementOf(trials, 1) == Agreement::kCandidateStrays ? 1 : 0;
    }
    EXPECT_LE(blamed, kJobs / 500) << rate;
  }
}

}  // namespace
}  // namespace bench
