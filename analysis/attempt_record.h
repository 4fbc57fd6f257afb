#pragma once

#include <map>

#include "analysis/rule.h"

namespace bench {

// Cases that were timed although their results could not be compared.
struct Unchecked {
  std::vector<std::string> unstable;   // The base gave differing results.
  std::vector<std::string> one_sided;  // Only one side gave a hash.
};

// Turns the events of one attempt into the facts and verdicts of a report. The controller does that
// to make a report, and `benchctl verify` to check one.
class AttemptRecord {
 public:
  // The report must have its spec and its state.
  explicit AttemptRecord(v1::Report& report) : report_(report) {}

  void Add(v1::Event event);
  // After the last event. Only a job that has succeeded gets verdicts.
  Unchecked AddCases();
  Rule rule() const { return {report_.spec().settings(), selection_.cases_size()}; }

 private:
  struct CaseEvents {
    v1::CaseTrials trials;
    CaseSeries series;
    std::vector<v1::MemoryPoint> points;
  };

  v1::Report& report_;
  v1::CaseList selection_;
  std::map<std::string, CaseEvents> cases_;
};

}  // namespace bench
