// A sweep: several versions, each compared with the first (docs/own-work.md).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/measures.h"
#include "analysis/outcome.h"
#include "report/document.h"

namespace bench {

class Sweep {
 public:
  static constexpr size_t kMostRefs = 100;

  // At least one, and all with the same base. One that was never queued has the job 0.
  explicit Sweep(std::vector<v1::Report> reports);

  // The base's, then each candidate's. The indices below count within these.
  const std::vector<std::string>& refs() const { return refs_; }
  const std::vector<std::string>& case_names() const { return case_names_; }
  // Null for the base, and where the job lacks the case.
  const v1::CaseReport* Find(const std::string& case_name, size_t index) const;
  // Nothing unless the case was compared, and has that measure.
  std::optional<v1::Estimate> Find(const std::string& case_name, size_t index,
                                   const Measure& measure) const;

  const std::vector<v1::Report>& reports() const { return reports_; }
  // Where a case surely moves by more than the threshold between one version and the next.
  Section Steps() const;

  // The worst of its jobs'.
  Outcome outcome(const Tolerance& tolerance = {}) const;
  // Its last section lists the jobs.
  Document LayOut() const;
  std::string ToJson() const;

 private:
  Section TableOf(const Measure& measure) const;
  std::string Headline() const;

  std::vector<v1::Report> reports_;
  std::vector<std::string> refs_;
  std::vector<std::string> case_names_;
  std::map<std::pair<std::string, size_t>, int> places_;  // Of each case in its report.
};

}  // namespace bench
