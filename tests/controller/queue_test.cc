#include "controller/queue/queue.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

class QueueTest : public testing::Test {
 protected:
  int64_t Add() {
    return Must(queue_.Add(FromText<v1::JobSpec>("settings { max_pairs: 40 }"), now_));
  }
  v1::RunnerOrder Send(const std::string& state,
                       const std::string& who = "runner: 'a' session: '1'") {
    return Must(queue_.Synchronize(FromText<v1::RunnerState>(who + " " + state), now_));
  }
  v1::RunnerOrder End(int attempt, const std::string& cause) {
    return Send(fmt::format(
        "attempt {{ job: 1 number: {} }} events {{ sequence: 1 ending {{ cause: {} }} }}", attempt,
        cause));
  }
  void Wait(absl::Duration duration) { Must(queue_.ExpireLeases(now_ += duration)); }
  v1::JobState State(int64_t job) { return Must(queue_.Status(job)).state(); }
  Queue& queue() { return queue_; }

  std::string Log(int attempt) {
    std::string log;
    Must(store_->Transact([&](Tables& tables) {
      tables.ForEachEvent(1, attempt, Tables::Events::kLog,
                          [&](auto& event) { log += event.log(); });
      return absl::OkStatus();
    }));
    return log;
  }

 private:
  TemporaryFolder folder_ = Must(TemporaryFolder::Create(testing::TempDir()));
  std::unique_ptr<Store> store_ = Must(Store::Open(folder_.path() / "bench.db"));
  Queue queue_{*store_};
  absl::Time now_ = absl::UnixEpoch();
};

TEST_F(QueueTest, RunsOneJobAtATimeInOrder) {
  const int64_t first = Add();
  const int64_t second = Add();
  EXPECT_EQ(Send("").attempt().job(), first);
  EXPECT_FALSE(Send("", "runner: 'b'").has_attempt());
  EXPECT_FALSE(End(1, "SUCCESS").has_attempt());
  EXPECT_EQ(State(first), v1::SUCCEEDED);
  EXPECT_EQ(Send("").attempt().job(), second);
}

TEST_F(QueueTest, ALostOrderIsRepeatedAsTheSameAttempt) {
  Add();
  Send("");
  const v1::RunnerOrder again = Send("");
  EXPECT_EQ(again.attempt().number(), 1);
  EXPECT_TRUE(again.has_spec());
}

TEST_F(QueueTest, EventsAreStoredOnceAndInOrder) {
  Add();
  Send("");
  const std::string held = "attempt { job: 1 number: 1 } ";
  EXPECT_EQ(Send(held + "events { sequence: 1 log: 'a' }").acknowledged(), 1);
  EXPECT_EQ(Send(held + "events { sequence: 3 log: 'c' }").acknowledged(), 1);
  EXPECT_EQ(
      Send(held + "events { sequence: 1 log: 'a' } events { sequence: 2 log: 'b' }").acknowledged(),
      2);
  EXPECT_EQ(Log(1), "ab");
}

TEST_F(QueueTest, HeartbeatsKeepALeaseAndSilenceEndsIt) {
  Add();
  Send("");
  for (int beat = 0; beat < 10; ++beat) {
    Wait(Queue::kLease / 3);
    Send("attempt { job: 1 number: 1 }");
  }
  EXPECT_EQ(State(1), v1::RUNNING);
  Wait(Queue::kLease);
  EXPECT_EQ(Send("", "runner: 'b'").attempt().number(), 2);
  EXPECT_FALSE(
      Send("attempt { job: 1 number: 1 } events { sequence: 1 log: 'late' }").has_attempt());
  EXPECT_EQ(Log(1) + Log(2), "");
}

TEST_F(QueueTest, ARunnerThatKeepsRestartingFailsTheJobInTheEnd) {
  Add();
  for (int start = 1; start <= Queue::kMaxAttempts; ++start) {
    EXPECT_EQ(Send("", fmt::format("runner: 'a' session: '{}'", start)).attempt().number(), start);
  }
  EXPECT_FALSE(Send("", "runner: 'a' session: 'last'").has_attempt());
  EXPECT_EQ(State(1), v1::FAILED);
}

TEST_F(QueueTest, OnlyInfrastructureFailuresAreTriedAgain) {
  Add();
  Send("");
  End(1, "INFRASTRUCTURE");
  EXPECT_EQ(Send("").attempt().number(), 2);
  End(2, "BROKEN_CODE");
  EXPECT_EQ(State(1), v1::FAILED);
}

TEST_F(QueueTest, ACancelledJobStopsItsRunnerAndStaysCancelled) {
  Add();
  Send("");
  Must(queue().Cancel(1));
  EXPECT_FALSE(End(1, "SUCCESS").has_attempt());
  EXPECT_EQ(State(1), v1::CANCELLED);
  EXPECT_TRUE(Must(queue().IsEmpty()));
}

}  // namespace
}  // namespace bench
