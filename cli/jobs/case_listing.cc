#include "cli/jobs/case_listing.h"

#include <algorithm>

#include "analysis/selection.h"
#include "cli/output.h"
#include "proto/work.h"

namespace bench {

absl::StatusOr<CaseListing> ListCases(Session& session, JobRequest request, bool asks_harness) {
  v1::Submission& submission = request.submission;
  submission.set_kind(v1::LIST);
  submission.clear_candidate_ref();
  submission.clear_key();
  ASSIGN_OR_RETURN(const v1::ProjectDescription project, session.Describe(submission.project()));
  CaseListing listing{.benchmarks = {project.benchmarks().begin(), project.benchmarks().end()}};
  const bool is_other_work =
      HasCases(submission.work()) ||
      std::ranges::count(listing.benchmarks, submission.settings().suite()) > 0;
  if (!asks_harness && !is_other_work && !project.catalog().empty()) {
    ASSIGN_OR_RETURN(listing.cases,
                     SelectCases({project.catalog().begin(), project.catalog().end()},
                                 submission.settings(), v1::LIST));
    return listing;
  }
  ASSIGN_OR_RETURN(const v1::Report report, session.Run(request));
  RETURN_IF_ERROR(RequireSuccess(report));
  for (const v1::CaseReport& reported : report.cases()) {
    v1::Case& listed = listing.cases.emplace_back();
    listed.set_suite(reported.suite());
    listed.set_name(reported.name());
    listed.set_description(reported.description());
  }
  return listing;
}

}  // namespace bench
