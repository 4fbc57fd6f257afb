#include "controller/queue/queue.h"

#include <gmock/gmock.h>

#include "controller/jobs/assemble_report.h"
#include "tests/controller/scratch_database.h"

namespace bench {
namespace {

using testing::HasSubstr;

constexpr QueuePolicy kPolicy;
constexpr const char* kHeld = "attempt { job: 1 number: 1 } ";

class QueueTest : public DatabaseTest {
 protected:
  QueueTest() { Restart(); }
  void Restart(QueuePolicy policy = kPolicy) {
    queue_.emplace(*store_, policy, AssembleReport, [](auto) {});
  }

  v1::Receipt Submit(const std::string& spec, const std::string& key = "",
                     bool background = false) {
    return Must(queue().Add(
        {FromText<v1::JobSpec>(spec + " settings { max_pairs: 40 }"), key, background}, now_));
  }
  int64_t Add(const std::string& spec = "") {
    return Submit(fmt::format("{} project: '{}'", spec, ++added_)).job();
  }

  v1::RunnerOrder Send(const std::string& state, const std::string& runner = "a") {
    auto message = FromText<v1::RunnerState>(state);
    if (message.session().empty()) message.set_session("0");
    return Must(queue().Synchronize({Role::kRunner, runner}, message, now_));
  }
  v1::RunnerOrder End(int attempt, const std::string& cause, int64_t job = 1) {
    return Send(fmt::format(
        "attempt {{ job: {} number: {} }} events {{ sequence: 1 ending {{ cause: {} }} }}", job,
        attempt, cause));
  }
  void Wait(absl::Duration duration) {
    for (const absl::Time end = now_ + duration; now_ < end;)
      Must(queue().Tick(now_ += absl::Seconds(1)));
  }

  Queue& queue() { return *queue_; }
  absl::Time& now() { return now_; }
  v1::JobStatus Status(int64_t job) { return Must(queue().Status(job, now_)); }
  v1::JobState State(int64_t job) { return Status(job).state(); }
  std::string Reason() {
    return Must(store_->Get([](Tables& tables) { return tables.Report(1); })).ending().message();
  }
  std::string Log() {
    std::string log;
    const auto read = [](Tables& tables) {
      return tables.EventsAfter(1, Tables::Events::kLog, 0, 0);
    };
    for (const StoredEvent& stored : Must(store_->Get(read))) log += stored.event.log();
    return log;
  }

 private:
  std::unique_ptr<Store> store_ = Open();
  std::optional<Queue> queue_;
  absl::Time now_ = absl::UnixEpoch() + absl::Hours(24);
  int added_ = 0;
};
ON_BOTH_DATABASES(QueueTest);

TEST_P(QueueTest, RunsOneJobAtATimeInOrder) {
  const int64_t first = Add();
  const int64_t second = Add();
  EXPECT_EQ(Send("").attempt().job(), first);
  EXPECT_FALSE(Send("", "b").has_attempt());
  EXPECT_FALSE(End(1, "SUCCESS").has_attempt());
  EXPECT_EQ(State(first), v1::SUCCEEDED);
  EXPECT_EQ(Send("").attempt().job(), second);
}

TEST_P(QueueTest, ALostOrderIsRepeatedAsTheSameAttempt) {
  Add();
  Send("");
  const v1::RunnerOrder again = Send("");
  EXPECT_EQ(again.attempt().number(), 1);
  EXPECT_TRUE(again.has_spec());
}

TEST_P(QueueTest, EventsAreStoredOnceAndInOrder) {
  Add();
  Send("");
  const std::string held = kHeld;
  EXPECT_EQ(Send(held + "events { sequence: 1 log: 'a' }").acknowledged(), 1);
  EXPECT_EQ(Send(held + "events { sequence: 3 log: 'c' }").acknowledged(), 1);
  EXPECT_EQ(
      Send(held + "events { sequence: 1 log: 'a' } events { sequence: 2 log: 'b' }").acknowledged(),
      2);
  EXPECT_EQ(Log(), "ab");
}

TEST_P(QueueTest, ARunnerCannotWriteToAnothersJob) {
  Add();
  Send("");
  EXPECT_FALSE(Send(std::string(kHeld) + "events { sequence: 1 ending {} }", "b").has_attempt());
  EXPECT_EQ(State(1), v1::RUNNING);
}

TEST_P(QueueTest, HeartbeatsKeepALeaseAndSilenceEndsIt) {
  Add();
  Send("");
  for (int beat = 0; beat < 10; ++beat) {
    Wait(kPolicy.lease / 3);
    Send(kHeld);
  }
  EXPECT_EQ(State(1), v1::RUNNING);
  Wait(kPolicy.lease);
  EXPECT_EQ(Send("", "b").attempt().number(), 2);
  EXPECT_FALSE(Send(std::string(kHeld) + "events { sequence: 1 log: 'late' }").has_attempt());
  EXPECT_EQ(Log(),
            "[attempt 1 failed: the runner a went silent, in attempt 1 of 3.]\n[attempt 2]\n");
}

TEST_P(QueueTest, NeitherARestartNorASetClockEndsALease) {
  Add();
  Send("");
  Restart();
  for (const absl::Duration jump : {absl::Hours(1), absl::Hours(1), absl::Hours(-3)}) {
    now() += jump;
    Wait(kPolicy.lease / 2);
    EXPECT_EQ(State(1), v1::RUNNING);
  }
  Wait(kPolicy.lease);
  EXPECT_EQ(State(1), v1::QUEUED);
}

TEST_P(QueueTest, ARunnerThatKeepsRestartingFailsTheJobInTheEnd) {
  Add();
  const auto start = [&](int session) {
    return Send(fmt::format("session: '{}' replaces_session: '{}'", session, session - 1));
  };
  for (int session = 1; session <= kPolicy.max_attempts; ++session)
    EXPECT_EQ(start(session).attempt().number(), session);
  EXPECT_FALSE(start(kPolicy.max_attempts + 1).has_attempt());
  EXPECT_EQ(State(1), v1::FAILED);
  EXPECT_EQ(Reason(), "the runner a restarted, in attempt 3 of 3.");
}

TEST_P(QueueTest, AnAttemptThatIsHandedBackDoesNotCount) {
  Add();
  for (int attempt = 1; attempt <= kPolicy.max_attempts; ++attempt) {
    EXPECT_EQ(Send("").attempt().number(), attempt);
    Must(queue().HandBack(now()));
    Restart();
  }
  End(Send("").attempt().number(), "INFRASTRUCTURE");
  EXPECT_EQ(State(1), v1::QUEUED);
  EXPECT_EQ(Status(1).attempt(), 1);
}

TEST_P(QueueTest, ASelectionUnderAnotherRuleEndsTheAttempt) {
  Add();
  Send("");
  Send(std::string(kHeld) + "events { sequence: 1 selection { rule: 1 } }");
  EXPECT_THAT(Log(), HasSubstr("did not measure by rule"));
  EXPECT_EQ(State(1), v1::QUEUED);
}

TEST_P(QueueTest, ItIsIdleIfNoIdleRunnerCanTakeWhatWaits) {
  const auto is_idle = [&] { return Must(queue().IsIdle(now())); };
  EXPECT_TRUE(is_idle());
  Add("runner: 'b'");
  EXPECT_FALSE(is_idle());
  Send("");
  EXPECT_TRUE(is_idle());
  Add();
  EXPECT_FALSE(is_idle());
  Send("");
  EXPECT_FALSE(is_idle());
}

TEST_P(QueueTest, APartThatWorksSpeaksForOneThatWaits) {
  Send("");
  Send("", "b");
  Must(queue().Add({FromText<v1::JobSpec>("settings { runners: 2 }")}, now()));
  Send("");
  Send(std::string(kHeld) + "progress { phase: 'building' }");
  Send("attempt { job: 1 number: 2 } progress { phase: 'other' is_waiting: true }", "b");
  EXPECT_EQ(Status(1).runners(), 2);
  EXPECT_EQ(Status(1).progress().phase(), "building");
}

TEST_P(QueueTest, ARunnerThatKeepsComingBackWithoutItsJobFailsItInTheEnd) {
  Add();
  for (int call = 0; call < 10 && State(1) != v1::FAILED; ++call) {
    Send("");
    Wait(kPolicy.lease / 2);
  }
  EXPECT_EQ(State(1), v1::FAILED);
}

TEST_P(QueueTest, ALateMessageFromAnEarlierSessionChangesNothing) {
  Send("session: 'old'");
  Add();
  Send("session: 'new' replaces_session: 'old'");
  EXPECT_EQ(Send("session: 'old'").other_session(), "new");
  EXPECT_EQ(Status(1).attempt(), 1);
  EXPECT_EQ(State(1), v1::RUNNING);
}

TEST_P(QueueTest, OnlyInfrastructureFailuresAreTriedAgain) {
  Add();
  Send("");
  End(1, "INFRASTRUCTURE");
  EXPECT_EQ(Send("").attempt().number(), 2);
  End(2, "BROKEN_CODE");
  EXPECT_EQ(State(1), v1::FAILED);
}

TEST_P(QueueTest, ACancelledJobStopsItsRunnerAndStaysCancelled) {
  Add();
  Send("");
  Must(queue().Cancel(1, now()));
  EXPECT_FALSE(End(1, "SUCCESS").has_attempt());
  EXPECT_EQ(State(1), v1::CANCELLED);
}

TEST_P(QueueTest, ADrainedOrUnhealthyRunnerGetsNoWork) {
  Add();
  Must(queue().Drain("a", true, now()));
  Restart();
  EXPECT_FALSE(Send("").has_attempt());
  Must(queue().Drain("a", false, now()));
  EXPECT_FALSE(Send("problem: 'no disk'").has_attempt());
  EXPECT_EQ(Status(1).obstacle(), "the runner a is unhealthy: no disk");
  EXPECT_TRUE(Send("").has_attempt());
}

TEST_P(QueueTest, PeopleGoFirstAndJoiningPromotesABackgroundJob) {
  const int64_t idle_work = Submit("project: 'x'", "", true).job();
  const int64_t wanted_work = Submit("project: 'y'", "", true).job();
  const int64_t person = Add();
  EXPECT_EQ(Status(person).place(), 1);
  const v1::Receipt joined = Submit("project: 'y'");
  EXPECT_TRUE(joined.joined());
  EXPECT_EQ(joined.job(), wanted_work);
  EXPECT_EQ(Status(idle_work).place(), 3);
  EXPECT_EQ(Send("").attempt().job(), wanted_work);
  EXPECT_FALSE(Submit("project: 'y'").joined());  // It has started.
}

TEST_P(QueueTest, AJobIsCancelledOnlyWhenAllWhoSubmittedItWithdraw) {
  Submit("", "one");
  Submit("", "two");
  EXPECT_FALSE(Submit("", "one").joined());  // A repeat.
  for (int repeat = 0; repeat < 2; ++repeat) Must(queue().Withdraw("one", now()));
  EXPECT_EQ(State(1), v1::QUEUED);
  Must(queue().Withdraw("two", now()));
  EXPECT_EQ(State(1), v1::CANCELLED);
  Must(queue().Withdraw("overtaken", now()));
  EXPECT_FALSE(queue().Add({.key = "overtaken"}, now()).ok());
}

TEST_P(QueueTest, AJobForOneRunnerWaitsForItAndHoldsUpNoOther) {
  Restart({.max_running_jobs = 2});
  const int64_t for_b = Add("runner: 'b'");
  const int64_t for_any = Add();
  EXPECT_EQ(Send("").attempt().job(), for_any);
  EXPECT_EQ(Send("", "b").attempt().job(), for_b);
}

TEST_P(QueueTest, ExpectedStartsComeFromPastDurations) {
  for (int job = 0; job < 4; ++job) Add();
  Send("");
  EXPECT_FALSE(Status(2).has_seconds_to_start());
  now() += absl::Minutes(10);
  End(1, "SUCCESS");
  Restart();
  Send("");
  now() += absl::Minutes(4);
  Send("attempt { job: 2 number: 1 }");
  EXPECT_EQ(Status(3).seconds_to_start(), 6 * 60);
  EXPECT_EQ(Status(4).expected_start(), "1970-01-02T00:30:00Z");
}

TEST_P(QueueTest, RevokingFreesTheJobAndSparesALaterHolderOfTheName) {
  Add();
  const int64_t only_for_a = Add("runner: 'a'");
  Send("");
  Must(queue().Revoke({Role::kRunner, "a", now()}, now()));
  Restart();
  EXPECT_EQ(State(1), v1::QUEUED);
  EXPECT_EQ(State(only_for_a), v1::FAILED);
  EXPECT_TRUE(absl::IsPermissionDenied(queue().CheckNotRevoked({Role::kRunner, "a", now()})));
  EXPECT_TRUE(queue().CheckNotRevoked({Role::kOperator, "a", now()}).ok());
  EXPECT_TRUE(queue().CheckNotRevoked({Role::kRunner, "a", now() + absl::Microseconds(1)}).ok());
}

TEST_P(QueueTest, AMalformedEventOrAFloodEndsTheAttempt) {
  Add();
  Send("");
  Send(std::string(kHeld) + "events { sequence: 1 pair { base { samples { elapsed_ms: nan } } } }");
  EXPECT_THAT(Log(), HasSubstr("sent a malformed event"));
  Send("");
  auto flood =
      FromText<v1::RunnerState>("session: '0' attempt { job: 1 number: 2 } events { sequence: 1 }");
  flood.mutable_events(0)->mutable_log()->resize(kMaxLogBytes, 'x');
  Must(queue().Synchronize({Role::kRunner, "a"}, flood, now()));
  EXPECT_THAT(Log(), HasSubstr("sent over 16 MiB of log"));
}

}  // namespace
}  // namespace bench
