#include "security/preflight/machine_load.h"

#include <gtest/gtest.h>

namespace bench {
namespace {

TEST(MachineLoad, TellsStealSwappingAndOthersWorkFromTwoReadings) {
  const MachineLoad before =
      MachineLoad::Parse("cpu  100 0 100 800 0 0 0 50 0 0\ncpu0 1", "pswpin 5\npswpout 5\n");
  MachineLoad after = MachineLoad::Parse("cpu  1300 100 300 1100 0 0 0 250 0 0",
                                         "pgfault 9\npswpin 6\npswpout 9\n");
  after.own_seconds = 10;
  const v1::Conditions conditions = after.Since(before, 10);
  EXPECT_DOUBLE_EQ(conditions.steal_share(), 0.1);
  EXPECT_DOUBLE_EQ(conditions.other_busy_cpus(), 0.5);
  EXPECT_EQ(conditions.swapped_pages(), 5);
}

}  // namespace
}  // namespace bench
