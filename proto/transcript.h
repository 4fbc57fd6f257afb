// What a runner signs. Results that are stored must verify for ever, so a change to any byte of
// this needs a new version.
#pragma once

#include <string>

#include "proto/events.pb.h"

namespace bench {

// All versions cover the same bytes. 2 marks a job of rule 2, and 3 a job with several parts, so
// that an older client asks for an upgrade, and does not take the verdicts for forged.
inline constexpr int kNewestSignatureVersion = 3;

inline int SignatureVersionOf(const v1::JobSpec& spec, const v1::Part& part) {
  if (part.count() > 1) return 3;
  return spec.settings().rule() < 2 ? 1 : 2;
}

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
