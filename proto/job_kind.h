// What tells the kinds of job apart, for code that needs no function of its own for each.
#pragma once

#include "proto/job.pb.h"

namespace bench {

struct KindOfJob {
  bool compares_two_refs = false;  // So it may be split into parts, or find nothing to measure.
  bool adds_to_history = false;    // Its timings become results in the archive.
  bool only_lists = false;         // So it needs a build only if its cases can't be listed without.
};

inline KindOfJob KindOf(const v1::JobSpec& spec) {
  switch (spec.kind()) {
    case v1::COMPARE:
      return {.compares_two_refs = true, .adds_to_history = true};
    case v1::CALIBRATE:
    case v1::RUN:
      return {.adds_to_history = true};
    case v1::LIST:
      return {.only_lists = true};
    default:
      return {};
  }
}

}  // namespace bench
