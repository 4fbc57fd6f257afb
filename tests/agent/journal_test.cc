#include "agent/journal.h"

#include <gtest/gtest.h>

namespace bench {
namespace {

v1::RunnerState Pending(Journal& journal) {
  v1::RunnerState state;
  journal.AddTo(state);
  return state;
}

TEST(Journal, RepeatsEventsUntilTheyAreAcknowledged) {
  Journal journal;
  journal.Log("build", "first");
  journal.Record([](v1::Event& event) { event.mutable_ending(); });
  EXPECT_EQ(Pending(journal).events_size(), 2);
  EXPECT_TRUE(Pending(journal).events(0).log().ends_with(" build] first\n"));
  EXPECT_TRUE(journal.Acknowledge(1));
  EXPECT_EQ(Pending(journal).events(0).sequence(), 2);
  EXPECT_FALSE(journal.Acknowledge(2));
}

TEST(Journal, TellsOfASettledCaseOnlyWithItsPairs) {
  Journal journal;
  for (int pair = 0; pair < 3; ++pair) {
    journal.Record(
        [](v1::Event& event) { event.mutable_pair()->mutable_case_name()->resize(1 << 20); });
  }
  journal.NoteSettled({});
  const v1::RunnerState first = Pending(journal);
  ASSERT_EQ(first.events_size(), 2);
  EXPECT_EQ(first.settled_size() + first.progress().cases_done(), 0);
  journal.Acknowledge(2);
  EXPECT_EQ(Pending(journal).settled_size(), 1);
  EXPECT_EQ(Pending(journal).progress().cases_done(), 1);
}

TEST(Journal, CapsTheLogAndSaysSo) {
  Journal journal;
  for (int line = 0; line < 10000; ++line) journal.Log("flood", std::string(1000, 'x'));
  std::string log;
  for (bool more = true; more;) {
    const v1::RunnerState state = Pending(journal);
    for (const v1::Event& event : state.events()) log += event.log();
    more = journal.Acknowledge(state.events().rbegin()->sequence());
  }
  EXPECT_LT(log.size(), Journal::kMaxLogBytes + 2000);
  EXPECT_TRUE(log.ends_with("x\n[the log is cut here, at its limit of 8 MiB]\n"));
}

TEST(Journal, AnEventThatFitsNoMessageEndsTheAttempt) {
  Journal journal;
  journal.Record([](v1::Event& event) {
    event.mutable_pair()->mutable_case_name()->resize(Journal::kMaxEventBytes);
  });
  EXPECT_EQ(Pending(journal).events(0).ending().cause(), v1::Ending::BROKEN_CODE);
}

}  // namespace
}  // namespace bench
