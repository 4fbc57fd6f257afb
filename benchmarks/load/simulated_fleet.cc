#include "benchmarks/load/simulated_fleet.h"

#include "agent/exchange.h"
#include "agent/journal.h"
#include "base/digest.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"
#include "tests/check.h"

namespace bench {
namespace {

constexpr std::chrono::milliseconds kHeartbeat(500);

void FillPair(v1::Event& event) {
  v1::Pair& pair = *event.mutable_pair();
  pair.set_case_name("read_full_scan_narrow");
  for (v1::Process* side : {pair.mutable_base(), pair.mutable_candidate()}) {
    side->set_peak_bytes(90'000'000);
    for (int step = 0; step < SimulatedFleet::kStepsInPair; ++step) {
      v1::Sample& sample = *side->add_samples();
      sample.set_elapsed_ms(12.5 + step);
      for (const char* name : {"files_scanned", "bytes_scanned", "rows_processed"})
        (*sample.mutable_metrics())[name] = 20;
    }
  }
}

}  // namespace

SimulatedFleet::SimulatedFleet(const std::string& address,
                               const std::vector<TlsIdentity>& runners) {
  for (const TlsIdentity& runner : runners) {
    threads_.emplace_back([this, channel = OpenTlsChannel(address, runner)](
                              const std::stop_token& over) { Serve(over, channel); });
  }
}

void SimulatedFleet::Serve(const std::stop_token& over,
                           const std::shared_ptr<grpc::Channel>& channel) {
  v1::Runners::Stub controller(channel);
  Exchange exchange("", RandomKey());
  std::optional<Journal> journal;
  std::optional<Stopwatch> since_ending;
  while (!over.stop_requested()) {
    const bool floods = journal && is_flooding_;
    for (int pair = 0; floods && pair < kPairsInCall; ++pair) journal->Record(FillPair);
    if (journal && wants_an_ending_.exchange(false)) {
      journal->Record([](v1::Event& event) { event.mutable_ending(); });
      since_ending.emplace();
    }
    v1::RunnerState state = exchange.state();
    if (journal) journal->AddTo(state);
    Call call({});
    v1::RunnerOrder order;
    const Stopwatch calling;
    Must(call.Outcome(controller.Synchronize(call.context(), state, &order)));

    const Exchange::Step step = exchange.Take(order);
    if (step == Exchange::Step::kStop) journal.reset();
    if (step == Exchange::Step::kStart) {
      journal.emplace();
      ++jobs_started_;
      if (since_ending) next_job_seconds_ = std::exchange(since_ending, std::nullopt)->Seconds();
      next_job_seconds_.notify_all();
    }
    if (step != Exchange::Step::kCarryOn) continue;
    if (journal->Acknowledge(order.acknowledged()))
      throw std::runtime_error("events were not stored");
    if (floods) {
      stored_samples_ += int64_t{2} * kPairsInCall * kStepsInPair;
      continue;
    }
    {
      const std::lock_guard lock(mutex_);
      heartbeats_.push_back(calling.Seconds());
    }
    std::this_thread::sleep_for(kHeartbeat);
  }
}

double SimulatedFleet::TimeNextJob() {
  next_job_seconds_ = 0;
  wants_an_ending_ = true;
  next_job_seconds_.wait(0);
  return next_job_seconds_;
}

double SimulatedFleet::MeasureSampleRate(double seconds) {
  const Stopwatch flooding;
  is_flooding_ = true;
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  is_flooding_ = false;
  return static_cast<double>(stored_samples_) / flooding.Seconds();
}

std::vector<double> SimulatedFleet::TakeHeartbeats() {
  const std::lock_guard lock(mutex_);
  return std::exchange(heartbeats_, {});
}

}  // namespace bench
