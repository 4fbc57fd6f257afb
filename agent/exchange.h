#pragma once

#include <optional>
#include <string>

#include "proto/services.pb.h"

namespace bench {

// The agent's half of the state exchange, without network, clock or threads.
class Exchange {
 public:
  enum class Step {
    kAskAgain,
    kStart,      // The order's attempt.
    kCarryOn,    // Events up to the order's `acknowledged` are stored.
    kStop,       // The attempt is over, for whatever reason.
    kExit,       // The controller is ending.
    kDisplaced,  // Another agent has taken this runner's name.
  };

  // `session` must be new.
  Exchange(const std::string& runner, const std::string& session);

  // Who it is, and which attempt it has.
  const v1::RunnerState& state() const { return state_; }
  // Takes the answer to a message that was made from `state()`.
  Step Take(const v1::RunnerOrder& order);

 private:
  v1::RunnerState state_;
  bool is_admitted_ = false;
};

}  // namespace bench
