// An exception on a thread of the controller ends that piece of work, and no more.
#include <future>

#include "base/routine.h"
#include "controller/queue/queue.h"
#include "tests/controller/scratch_database.h"

namespace bench {
namespace {

TEST(WorkerFaults, ARoutineGoesOn) {
  std::promise<void> went_on;
  int rounds = 0;
  const Routine routine("a test", 0, [&](const Cancelled& /*is_over*/) {
    if (++rounds == 1) throw std::out_of_range("planted");
    if (rounds == 2) went_on.set_value();
    return absl::OkStatus();
  });
  EXPECT_EQ(went_on.get_future().wait_for(std::chrono::minutes(3)), std::future_status::ready);
}

class FaultyReportTest : public DatabaseTest {};
ON_BOTH_DATABASES(FaultyReportTest);

TEST_P(FaultyReportTest, FailsItsJobAndTheNextOneStarts) {
  const auto store = Open();
  Queue queue(
      *store, {}, [](const auto&...) -> v1::Report { throw std::out_of_range("planted"); },
      [](auto) {});
  const absl::Time now = absl::Now();
  for (const char* spec : {"project: 'a'", "project: 'b'"})
    Must(queue.Add({FromText<v1::JobSpec>(spec)}, now));
  const auto send = [&](const std::string& state) {
    return Must(queue.Synchronize({Role::kRunner, "r"},
                                  FromText<v1::RunnerState>("session: 's' " + state), now));
  };
  send("");
  EXPECT_FALSE(send("attempt { job: 1 number: 1 } events { sequence: 1 ending {} }").has_attempt());
  EXPECT_EQ(Must(queue.Status(1, now)).state(), v1::FAILED);
  EXPECT_EQ(send("").attempt().job(), 2);
  Must(queue.Tick(now));
}

}  // namespace
}  // namespace bench
