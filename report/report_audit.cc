#include "report/report_audit.h"

#include <google/protobuf/util/message_differencer.h>

#include "analysis/attempt_record.h"
#include "base/text.h"

namespace bench {

std::string DifferencesOfVerdicts(const google::protobuf::Message& derived,
                                  const google::protobuf::Message& saved) {
  namespace util = google::protobuf::util;
  // Two machines' logarithms may differ in the last bit.
  util::DefaultFieldComparator numbers;
  numbers.set_float_comparison(util::DefaultFieldComparator::APPROXIMATE);
  numbers.SetDefaultFractionAndMargin(1e-12, 1e-12);
  numbers.set_treat_nan_as_equal(true);
  std::string differences;
  {
    util::MessageDifferencer differencer;
    differencer.set_field_comparator(&numbers);
    for (const char* name :
         {"job", "runner", "part_runners", "submitted_at", "warnings", "dependency_differences"}) {
      differencer.IgnoreField(v1::Report::descriptor()->FindFieldByName(name));
    }
    differencer.IgnoreField(v1::CaseReport::descriptor()->FindFieldByName("message"));
    differencer.ReportDifferencesToString(&differences);  // Whole once the differencer is gone.
    if (differencer.Compare(derived, saved)) return "";
  }
  return differences.empty() ? "they differ" : differences;
}

absl::Status AuditReport(const v1::Report& report, const std::vector<v1::Event>& events) {
  v1::Report derived;
  *derived.mutable_spec() = report.spec();
  *derived.mutable_ending() = events.back().ending();
  // No part may pass for a success that its runner did not call one.
  for (const v1::Event& event : events) {
    if (event.ending().cause() != v1::Ending::SUCCESS) *derived.mutable_ending() = event.ending();
  }
  derived.set_state(derived.ending().cause() == v1::Ending::SUCCESS ? v1::SUCCEEDED : v1::FAILED);
  derived.set_paired(report.spec().has_candidate());
  AttemptRecord record(derived);
  for (const v1::Event& event : events) record.Add(event);
  record.AddCases();
  for (v1::Build& build : *derived.mutable_builds()) build.clear_manifest();
  const std::string differences = DifferencesOfVerdicts(derived, report);
  if (differences.empty()) return absl::OkStatus();
  return Failure("the saved report does not follow from what was signed: {}",
                 Quote(differences.substr(0, differences.find('\n'))));
}

}  // namespace bench
