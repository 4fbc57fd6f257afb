// What a runner signs. Results that are stored must verify for ever, so a change to any byte of
// this needs a new version.
#pragma once

#include <string>

#include "proto/events.pb.h"

namespace bench {

// Stored signatures also have the versions 1 and 2, which cover the same bytes.
inline constexpr int kSignatureVersion = 3;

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
