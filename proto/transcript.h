// What a runner signs. Results that are stored must verify for ever, so a change to any byte of
// this needs a new version.
#pragma once

#include <string>

#include "proto/events.pb.h"

namespace bench {

// Version 2 covers the same bytes as 1. It marks a job of rule 2, so that a client which knows only
// rule 1 asks for an upgrade, and does not take the verdicts for forged.
inline constexpr int kNewestSignatureVersion = 2;

// A hash chain over a job and the events of one attempt, in their order.
class Transcript {
 public:
  Transcript(int64_t job, const v1::JobSpec& spec);

  // Passes over the log. Of the event's signature, it takes all but the value.
  void Add(const v1::Event& event);
  // The text to sign, once the ending has been added.
  std::string Statement() const;

 private:
  std::string digest_;
};

}  // namespace bench
