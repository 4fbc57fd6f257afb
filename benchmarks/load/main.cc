// What calls to a real controller cost under load (docs/benchmarks.md). It uses the PostgreSQL at
// SCRATCH_POSTGRESQL if that is set, and else SQLite.
#include <absl/time/clock.h>
#include <grpcpp/channel.h>

#include <algorithm>
#include <csignal>

#include "base/digest.h"
#include "base/folders.h"
#include "base/git.h"
#include "base/pause.h"
#include "benchmarks/load/simulated_fleet.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"
#include "security/pki/authority.h"
#include "tests/check.h"

namespace bench {
namespace {

constexpr int kRunners = 100;
constexpr const char* kAddress = "127.0.0.1:27443";

double QuantileMs(std::vector<double> seconds, double share) {
  std::ranges::sort(seconds);
  return 1000 * seconds.at(static_cast<size_t>(share * static_cast<double>(seconds.size() - 1)));
}

std::vector<double> Repeat(int times, const std::function<double()>& measure) {
  std::vector<double> seconds(times);
  std::ranges::generate(seconds, measure);
  return seconds;
}

// An installation with one project, and its running controller.
class Site {
 public:
  Site() {
    const Git git(folder_.path());
    Must(git.Run({"init", "--quiet"}));
    for (std::string& commit : commits_) {
      Must(git.Run({"-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "commit",
                    "--allow-empty", "-m", "Empty"}));
      commit = Must(git.Run({"rev-parse", "HEAD"}));
    }
    const fs::path harness = ShippedProfiles() / "../../harness";
    Must(WriteFile(
        folder_.path() / "load.yaml",
        fmt::format("{{name: load, repository: ., files: '{}', build: 'true', harness: 'true'}}",
                    harness.string())));
    Must(WriteFile(folder_.path() / "controller.yaml",
                   fmt::format("{{grpc: '{}', http: '127.0.0.1:27480', projects: [load.yaml], "
                               "max_running_jobs: {}, database: '{}'}}",
                               kAddress, kRunners, Variable("SCRATCH_POSTGRESQL"))));
    pid_ = Must(Child::Start({{ProgramFolder() / "bench-controller", "--config",
                               folder_.path() / "controller.yaml"}},
                             {-1, -1, -1}))
               .Detach();
    const auto channel = OpenTlsChannel(kAddress, Enrol(Role::kOperator, "operator"));
    if (!channel->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(30))) {
      throw std::runtime_error(fmt::format("no controller answers at {}", kAddress));
    }
    jobs_.emplace(channel);
  }
  ~Site() { kill(pid_, SIGKILL); }

  TlsIdentity Enrol(Role role, const std::string& name) {
    TlsIdentity tls;
    Must(authority_.Enrol({role, name, absl::Now()}, absl::Hours(24), [&](const KeyPair& pair) {
      tls = {authority_.certificate(), pair.certificate, pair.key};
      return absl::OkStatus();
    }));
    return tls;
  }

  double TimeSubmission() {
    const auto submission = FromText<v1::Submission>(
        fmt::format("project {{ project: 'load' }} base_ref: '{}' candidate_ref: '{}' key: '{}' "
                    "settings {{ seed: {} suite: 'all' scale: 'sf1' "
                    "max_pairs: 40 budget_seconds: 360 iterations: 5 step_timeout_seconds: 60 "
                    "answer_timeout_seconds: 60 fetch_attempts: 1 }}",
                    commits_[0], commits_[1], RandomKey(), ++submitted_));
    v1::Receipt receipt;
    const Stopwatch calling;
    Must(FromRpc(jobs_->Submit(Call({}).context(), submission, &receipt)));
    return calling.Seconds();
  }

  double TimeListing() {
    const Stopwatch calling;
    Must(FromRpc(jobs_->GetQueue(Call({}).context(), {}, &listing_)));
    return calling.Seconds();
  }

  int Waiting() {
    TimeListing();
    return listing_.waiting();
  }

  double PeakMegabytes() const {
    const std::string status = ReadSystemFile(fmt::format("/proc/{}/status", pid_));
    return std::stod(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1e6;
  }

 private:
  TemporaryFolder folder_ = Must(TemporaryFolder::Create("/var/tmp"));
  Authority authority_ =
      Must(Authority::Create(folder_.path() / "pki", {}, absl::Hours(24), absl::Now()));
  std::array<std::string, 2> commits_;
  pid_t pid_ = 0;
  std::optional<v1::Jobs::Stub> jobs_;
  v1::QueueListing listing_;
  int submitted_ = 0;
};

class Targets {
 public:
  void Check(const std::string& figure, bool met) {
    all_met_ &= met;
    fmt::print("{} {}\n", met ? "met   " : "MISSED", figure);
  }
  void AtMost(const std::string& what, double value, double limit, const char* unit) {
    Check(fmt::format("{}: {:.1f} {} (target: at most {:g})", what, value, unit, limit),
          value <= limit);
  }
  bool all_met() const { return all_met_; }

 private:
  bool all_met_ = true;
};

// The seconds of each kind of call, with `waiting` jobs in the queue to begin with.
std::map<std::string, std::vector<double>> TimeCalls(Site& site, SimulatedFleet& fleet,
                                                     int waiting) {
  Repeat(waiting - site.Waiting(), [&] { return site.TimeSubmission(); });
  fleet.TakeHeartbeats();
  std::map<std::string, std::vector<double>> seconds;
  for (int turn = 0; turn < 500; ++turn) {
    seconds["submission"].push_back(site.TimeSubmission());
    seconds["next job"].push_back(fleet.TimeNextJob());
    seconds["queue listing"].push_back(site.TimeListing());
  }
  seconds["heartbeat"] = fleet.TakeHeartbeats();
  return seconds;
}

bool MeetsTargets() {
  Site site;
  site.TimeSubmission();  // Makes the commits known.
  std::vector<TlsIdentity> runners(kRunners);
  for (int i = 0; i < kRunners; ++i)
    runners[i] = site.Enrol(Role::kRunner, fmt::format("runner-{}", i));
  SimulatedFleet fleet(kAddress, runners);
  Must(Pause(3, {}));  // For all to connect.

  const std::vector<double> wakings = Repeat(kRunners - 1, [&] {
    const int before = fleet.jobs_started();
    const Stopwatch waited;
    site.TimeSubmission();
    while (fleet.jobs_started() == before)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    return waited.Seconds();
  });
  auto short_queue = TimeCalls(site, fleet, 1000);
  auto long_queue = TimeCalls(site, fleet, 10000);

  Targets targets;
  targets.AtMost("submission of known commits, p99", QuantileMs(long_queue["submission"], 0.99), 50,
                 "ms");
  targets.AtMost("from one job's end to the next, p99", QuantileMs(long_queue["next job"], 0.99),
                 100, "ms");
  targets.AtMost("from a submission to an idle runner, p99", QuantileMs(wakings, 0.99), 100, "ms");
  for (const auto& [call, seconds] : long_queue) {
    const double before = QuantileMs(short_queue[call], 0.5);
    const double after = QuantileMs(seconds, 0.5);
    targets.Check(fmt::format("{}, median: {:.2f} ms with 1,000 waiting, {:.2f} with 10,000 "
                              "(target: alike, within 50%)",
                              call, before, after),
                  after <= 1.5 * before);
  }
  const double rate = fleet.MeasureSampleRate(10);
  targets.Check(fmt::format("samples stored: {:.0f} a second (target: at least 20000)", rate),
                rate >= 20000);
  targets.AtMost("controller's peak memory", site.PeakMegabytes(), 250, "MB");
  return targets.all_met();
}

}  // namespace
}  // namespace bench

int main() {
  try {
    return bench::MeetsTargets() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
