// Where Delta Bench keeps things on this machine.
#pragma once

#include <string>

#include "base/files.h"

namespace bench {

// Empty if the variable is not set.
std::string Variable(const std::string& name);

// All in DELTA_BENCH_HOME if that is set, and else in the XDG folders.
struct Folders {
  // Creates the two folders, for this user alone.
  static absl::StatusOr<Folders> Open();

  fs::path state;  // Jobs and reports. Keep it.
  fs::path cache;  // Builds and fixtures. It can be made again.

  // Held by the embedded services while they run, and shared by the clients that need them.
  fs::path ControllerLock() const { return state / "controller.lock"; }
  fs::path AgentLock() const { return state / "agent.lock"; }
  fs::path ClientsLock() const { return state / "clients.lock"; }
  fs::path LogOf(const std::string& program) const { return state / (program + ".log"); }
  // The gRPC address of the embedded controller, for this process only.
  absl::StatusOr<std::string> ControllerAddress() const;
};

// The folder of the running program, which holds the other programs too.
fs::path ProgramFolder();

// Files that come with the programs: `configs`, `harness` and `provisioning`.
fs::path SharedData();

// The project profiles that come with the programs.
fs::path ShippedProfiles();

}  // namespace bench
