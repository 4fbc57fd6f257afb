#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "base/stopwatch.h"
#include "proto/rpc.h"

namespace bench {

// Agents that speak the real protocol, each on a TLS connection of its own, but build and measure
// nothing. Real ones would leave the controller no processor. Each holds its job until told.
class SimulatedFleet {
 public:
  static constexpr int kPairsInCall = 5;
  static constexpr int kStepsInPair = 10;

  SimulatedFleet(const std::string& address, const std::vector<TlsIdentity>& runners);

  int jobs_started() const { return jobs_started_; }
  // Has one runner end its job. Gives the seconds from sending that to holding the next job.
  double TimeNextJob();
  // Has all runners send pairs as fast as they are stored. Gives the samples for each second.
  double MeasureSampleRate(double seconds);
  // The seconds that each heartbeat took, since the last call.
  std::vector<double> TakeHeartbeats();

 private:
  void Serve(const std::stop_token& over, const std::shared_ptr<grpc::Channel>& channel);

  std::atomic<int> jobs_started_ = 0;
  std::atomic<bool> wants_an_ending_ = false;
  std::atomic<double> next_job_seconds_ = 0;
  std::atomic<bool> is_flooding_ = false;
  std::atomic<int64_t> stored_samples_ = 0;
  std::mutex mutex_;
  std::vector<double> heartbeats_;
  std::vector<std::jthread> threads_;
};

}  // namespace bench
