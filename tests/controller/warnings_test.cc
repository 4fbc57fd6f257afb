#include "controller/jobs/warnings.h"

#include <gmock/gmock.h>

#include "tests/check.h"

namespace bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> WarningsOf(const std::string& report) {
  return Warnings(FromText<v1::Report>(report));
}

TEST(Warnings, NameEachThingThatSpoilsAComparison) {
  EXPECT_THAT(WarningsOf("conditions { seconds: 60 steal_share: 0.08 }"),
              ElementsAre(HasSubstr("steal was 8%")));
  EXPECT_THAT(WarningsOf("conditions { seconds: 60 swapped_pages: 4000 }"),
              ElementsAre(HasSubstr("swapping")));
  EXPECT_THAT(WarningsOf("conditions { seconds: 60 other_busy_cpus: 1 }"),
              ElementsAre(HasSubstr("busy")));
  EXPECT_THAT(WarningsOf(R"(builds { manifest: "profile unoptimised\n" })"),
              ElementsAre(HasSubstr("unoptimised")));
  EXPECT_THAT(WarningsOf("builds {} spec { base { recipe { build: 'cc -O0 a.c' } } }"),
              ElementsAre(HasSubstr("unoptimised")));
  EXPECT_THAT(
      WarningsOf("spec { base { recipe { harness: 'a' } } candidate { recipe { harness: 'b' } } }"),
      ElementsAre(HasSubstr("different harnesses")));
}

TEST(Warnings, AQuietMachineGetsNone) {
  EXPECT_THAT(WarningsOf(R"(builds { manifest: "profile release\n" }
                            conditions { seconds: 60 steal_share: 0.001 other_busy_cpus: 0.1 })"),
              IsEmpty());
}

TEST(CompareManifests, GivesOnlyWhatDiffersWhateverTheOrder) {
  const auto differences =
      CompareManifests("same 1\nsyn 1.0\nsyn 2.0\ngone==3\n", "syn 2.1\r\nsyn 1.0\n\nsame 1");
  ASSERT_EQ(differences.size(), 2);
  EXPECT_EQ(differences[0].ShortDebugString(), R"(name: "gone" base: "3")");
  EXPECT_EQ(differences[1].ShortDebugString(),
            R"(name: "syn" base: "1.0, 2.0" candidate: "1.0, 2.1")");
}

}  // namespace
}  // namespace bench
