// The real queue, store, exchange and journal, with a fake clock and network. Messages are lost,
// repeated and late, commits fail, clocks jump, and either side crashes. Some jobs have parts.
// To replay one seed: SIMULATION_SEED=17 build/bin/unit-tests --gtest_filter='QueueSimulation.*'
#include <gtest/gtest.h>

#include <random>

#include "agent/exchange.h"
#include "agent/journal.h"
#include "base/folders.h"
#include "controller/jobs/assemble_report.h"
#include "controller/queue/queue.h"
#include "proto/work.h"
#include "tests/check.h"

namespace bench {
namespace {

constexpr int kSeeds = 1000;
constexpr int kFaultySteps = 400;
constexpr int kRoundsToSettle = 300;
constexpr size_t kSubmissions = 6;

using AttemptId = std::pair<int64_t, int>;
using Chance = std::function<bool(double)>;

void Require(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error(promise);
}

// Fails before the commit or after it, and says the same either way.
class FlakyStore final : public Store {
 public:
  FlakyStore(Store& real, Chance fails) : real_(real), fails_(std::move(fails)) {}
  absl::Status Transact(const std::function<absl::Status(Tables&)>& work) override {
    RETURN_IF_ERROR(real_.Transact([&](Tables& tables) {
      RETURN_IF_ERROR(work(tables));
      return fails_(0.03) ? Outage("undone") : absl::OkStatus();
    }));
    return fails_(0.03) ? Outage("committed") : absl::OkStatus();
  }

 private:
  Store& real_;
  Chance fails_;
};

struct Agent {
  std::string name;
  std::string machine_type;
  std::optional<Exchange> exchange;
  std::optional<Journal> journal;  // Until the attempt is over.
  int awaited_call = 0;
};

struct Request {
  size_t agent;
  int call;
  v1::RunnerState state;
};

// What an agent did in one attempt.
struct Truth {
  std::vector<std::string> lines;
  std::optional<v1::Ending::Cause> ending;
  int64_t acknowledged = 0;
  v1::Part part;
  std::string machine_type;
};

class Simulation {
 public:
  explicit Simulation(int seed) : random_(seed) {
    policy_.max_running_jobs = 1 + seed % 3;
    CrashController();
    for (size_t i = 0; i < agents_.size(); ++i) {
      agents_[i].name = fmt::format("runner-{}", i);
      agents_[i].machine_type = i == 0 && seed % 2 == 0 ? "other" : "usual";
      CrashAgent(agents_[i]);
    }
  }

  void Run() {
    for (int step = 0; step < kFaultySteps; ++step) FaultyStep();
    has_faults_ = false;
    for (int round = 0; !HasSettled(); ++round) {
      Require(round < kRoundsToSettle, "once faults end, every job ends");
      HealthyRound();
    }
    Must(real_store_->Transact([&](Tables& tables) {
      Audit(tables);
      return absl::OkStatus();
    }));
  }

  const std::map<std::string, int>& outcomes() const { return outcomes_; }

 private:
  size_t Pick(size_t count) { return random_() % count; }
  bool Fault(double chance) {
    return has_faults_ && static_cast<double>(Pick(1000)) < 1000 * chance;
  }

  void FaultyStep() {
    const size_t agent = Pick(agents_.size());
    if (Fault(0.04)) Submit(Pick(kSubmissions));
    if (Fault(0.003)) Cancel(1 + static_cast<int64_t>(Pick(kSubmissions)));
    if (Fault(0.01)) CrashController();
    if (Fault(0.01)) CrashAgent(agents_[agent]);
    if (Fault(0.005)) now_ += absl::Minutes(static_cast<int>(Pick(41)) - 20);
    if (Fault(0.15)) queue_->Tick(now_ += absl::Seconds(Pick(12))).IgnoreError();
    Work(agents_[agent]);
    // A call that takes too long is given up, but its request may still arrive.
    if (agents_[agent].awaited_call == 0 || Fault(0.2)) Call(agent);
    if (!network_.empty() && Fault(0.6)) Deliver(Pick(network_.size()));
  }

  void HealthyRound() {
    for (size_t key = 0; key < kSubmissions; ++key) {
      if (!receipts_.contains(key)) Submit(key);
    }
    queue_->Tick(now_ += absl::Seconds(1)).IgnoreError();
    for (size_t agent = 0; agent < agents_.size(); ++agent) {
      Work(agents_[agent]);
      Call(agent);
      while (!network_.empty()) Deliver(Pick(network_.size()));
    }
  }

  bool HasSettled() { return receipts_.size() == kSubmissions && OpenJobs().empty(); }
  std::vector<Job> OpenJobs() {
    return Must(real_store_->Get([](Tables& tables) { return tables.OpenJobs(); }));
  }

  // The last two are identical to the first two, and may join them.
  void Submit(size_t key) {
    NewJob job{.key = std::to_string(key), .background = key % 3 == 0};
    job.spec.mutable_settings()->set_max_pairs(1);
    job.spec.mutable_settings()->set_runners(static_cast<int>(key % 4) + 1);
    job.spec.set_project(std::to_string(key % 4));
    if (key == 3) job.spec.set_runner(agents_[0].name);
    const absl::StatusOr<v1::Receipt> receipt = queue_->Add(job, now_);
    if (!receipt.ok() || Fault(0.3)) return;
    Require(receipts_.try_emplace(key, receipt->job()).first->second == receipt->job(),
            "a repeated submission gets the same job");
  }

  void Cancel(int64_t job) {
    cancelled_.insert(job);
    queue_->Cancel(job, now_).IgnoreError();
  }

  void CrashController() {
    queue_.emplace(store_, policy_, AssembleReport, [](auto) {});
  }

  void CrashAgent(Agent& agent) {
    agent.exchange.emplace(agent.name, std::to_string(++last_number_));
    agent.journal.reset();
    agent.awaited_call = 0;
  }

  Truth& TruthOf(const Agent& agent) {
    const v1::Attempt& attempt = agent.exchange->state().attempt();
    return truths_[{attempt.job(), attempt.number()}];
  }

  void Work(Agent& agent) {
    if (!agent.journal || TruthOf(agent).ending) return;
    Truth& truth = TruthOf(agent);
    agent.journal->Record([&](v1::Event& event) {
      if (Pick(6) != 0)
        return event.set_log(truth.lines.emplace_back(std::to_string(++last_number_)));
      truth.ending = Pick(3) != 0   ? v1::Ending::SUCCESS
                     : Pick(2) == 0 ? v1::Ending::BROKEN_CODE
                                    : v1::Ending::INFRASTRUCTURE;
      event.mutable_ending()->set_cause(*truth.ending);
    });
  }

  void Call(size_t index) {
    Agent& agent = agents_[index];
    v1::RunnerState state = agent.exchange->state();
    state.set_clock_skew_seconds(static_cast<double>(Pick(2400)) - 1200);
    state.set_machine_type(agent.machine_type);
    if (agent.journal) agent.journal->AddTo(state);
    agent.awaited_call = ++last_number_;
    if (!Fault(0.1)) network_.push_back({index, agent.awaited_call, std::move(state)});
  }

  void Deliver(size_t index) {
    const Request request = network_[index];
    if (!Fault(0.15)) network_.erase(network_.begin() + static_cast<ptrdiff_t>(index));
    Agent& agent = agents_[request.agent];
    const auto order = queue_->Synchronize({Role::kRunner, agent.name}, request.state, now_);
    if (order.ok() && order->has_spec()) CheckRunningJobs();
    if (agent.awaited_call != request.call || Fault(0.1)) return;
    agent.awaited_call = 0;
    if (order.ok()) FollowOrder(agent, *order);
  }

  void FollowOrder(Agent& agent, const v1::RunnerOrder& order) {
    const Exchange::Step step = agent.exchange->Take(order);
    Require(step != Exchange::Step::kDisplaced, "a late message displaces no living agent");
    if (step == Exchange::Step::kStart) {
      Require(!agent.journal, "an agent has one job at a time");
      Require(truths_.try_emplace({order.attempt().job(), order.attempt().number()}).second,
              "an attempt starts once");
      agent.journal.emplace();
      TruthOf(agent).part = order.part();
      TruthOf(agent).machine_type = agent.machine_type;
    } else if (step == Exchange::Step::kCarryOn) {
      Require(order.acknowledged() >= TruthOf(agent).acknowledged,
              "no acknowledgement is taken back");
      agent.journal->Acknowledge(TruthOf(agent).acknowledged = order.acknowledged());
    } else if (step == Exchange::Step::kStop) {
      agent.journal.reset();
    }
  }

  void CheckRunningJobs() {
    std::set<std::string> busy;
    int running = 0;
    for (const Job& job : OpenJobs()) {
      const bool has_running_part = std::ranges::count(job.parts, v1::RUNNING, &Part::state) > 0;
      Require(has_running_part == (job.state == v1::RUNNING), "a job runs while a part does");
      Require(std::ssize(job.parts) <= job.most_parts, "a job has no more runners than it may");
      running += has_running_part ? 1 : 0;
      for (const Part& part : job.parts) {
        if (part.state != v1::RUNNING) continue;
        Require(busy.insert(part.runner).second, "no runner has two parts");
        Require(job.wanted_runner.empty() || job.wanted_runner == part.runner,
                "a job runs where it was sent");
      }
    }
    Require(running <= policy_.max_running_jobs, "the fleet's limit holds");
  }

  void Audit(Tables& tables) {
    std::set<int64_t> ids;
    for (const auto& [key, id] : receipts_) ids.insert(id);
    Require(*ids.rbegin() == std::ssize(ids) && !tables.FindJob(std::ssize(ids) + 1),
            "no submission makes two jobs");
    for (const int64_t id : ids) {
      const Job job = tables.FindJob(id).value();
      Require(tables.Report(id).state() == job.state, "an ended job has its report");
      Require(job.state != v1::CANCELLED || cancelled_.contains(id), "only a user cancels");
      AuditParts(job);
      for (int attempt = 1; attempt <= job.attempts(); ++attempt)
        AuditAttempt(tables, job, attempt);
      ++outcomes_[v1::JobState_Name(job.state) + (job.parts.size() > 1 ? " in parts" : "") +
                  (job.attempts() > std::ssize(job.parts) ? " after a retry" : "")];
    }
  }

  void AuditParts(const Job& job) {
    const Part& lead = job.Lead();
    Require(job.state != v1::FAILED ||
                truths_[{job.id, lead.attempt}].ending == v1::Ending::BROKEN_CODE ||
                lead.tries == policy_.max_attempts,
            "a lost part is tried again");
    int tries = 0;
    for (int number = 0; number < std::ssize(job.parts); ++number) {
      const Part& part = job.parts[number];
      tries += part.tries;
      Require(part.tries <= policy_.max_attempts, "attempts are bounded");
      if (job.state != v1::SUCCEEDED) continue;
      const Truth& truth = truths_[{job.id, part.attempt}];
      Require(truth.ending == v1::Ending::SUCCESS, "success is that of every part's agent");
      Require(
          truth.part.number() == number && std::max(truth.part.count(), 1) == std::ssize(job.parts),
          "each part is measured, as that part");
      Require(job.parts.size() == 1 || truth.machine_type == job.machine_type,
              "the parts run on machines of one type");
    }
    Require(tries == job.attempts(), "each attempt is of one part");
  }

  void AuditAttempt(Tables& tables, const Job& job, int attempt) {
    const Truth& truth = truths_[{job.id, attempt}];
    size_t stored = 0;
    for (bool more = true; more;) {
      more = false;
      for (const auto& [of, event] : tables.EventsAfter(job.id, Tables::Events::kLog, attempt,
                                                        static_cast<int64_t>(stored))) {
        more = of == attempt && !event.log().starts_with("[attempt");
        if (!more) break;
        Require(stored < truth.lines.size() && event.log() == truth.lines[stored],
                "events are stored once, in order, unmixed");
        ++stored;
      }
    }
    Require(std::cmp_greater_equal(stored, truth.acknowledged), "nothing acknowledged is lost");
    const auto endings = tables.EventsAfter(job.id, Tables::Events::kResults, attempt, 0);
    if (endings.empty() || endings[0].attempt != attempt) return;
    Require(stored == truth.lines.size(), "an attempt that ended is whole");
    Require(truth.ending == v1::Ending::INFRASTRUCTURE ||
                std::ranges::count(job.parts, attempt, &Part::attempt) == 1,
            "neither a broken commit nor a finished part is tried again");
  }

  std::mt19937 random_;
  bool has_faults_ = true;
  // In memory, since a disk's flushes would take minutes.
  TemporaryFolder folder_ = Must(TemporaryFolder::Create("/dev/shm"));
  std::unique_ptr<Store> real_store_ = Must(Store::Open(folder_.path() / "bench.db"));
  FlakyStore store_{*real_store_, [this](double chance) { return Fault(chance); }};
  QueuePolicy policy_;
  std::optional<Queue> queue_;
  absl::Time now_ = absl::UnixEpoch() + absl::Hours(1000);
  std::array<Agent, 4> agents_;
  std::vector<Request> network_;
  int last_number_ = 0;

  std::map<size_t, int64_t> receipts_;
  std::set<int64_t> cancelled_;
  std::map<AttemptId, Truth> truths_;
  std::map<std::string, int> outcomes_;
};

TEST(QueueSimulation, LosesNothingAndRepeatsNothing) {
  const std::string chosen = Variable("SIMULATION_SEED");
  const int first = chosen.empty() ? 0 : std::stoi(chosen);
  std::map<std::string, int> outcomes;
  for (int seed = first; seed < (chosen.empty() ? kSeeds : first + 1); ++seed) {
    try {
      Simulation simulation(seed);
      simulation.Run();
      for (const auto& [outcome, count] : simulation.outcomes()) outcomes[outcome] += count;
    } catch (const std::exception& broken) {
      FAIL() << "SIMULATION_SEED=" << seed << " breaks this: " << broken.what();
    }
  }
  if (!chosen.empty()) return;
  // Else the faults were too mild, or too harsh, to prove anything.
  for (const char* outcome :
       {"SUCCEEDED", "SUCCEEDED after a retry", "FAILED", "FAILED after a retry", "CANCELLED",
        "SUCCEEDED in parts after a retry", "FAILED in parts"}) {
    EXPECT_GT(outcomes[outcome], kSeeds / 20) << outcome;
  }
}

}  // namespace
}  // namespace bench
