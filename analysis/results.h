// What the results of a case's processes show (docs/statistics.md).
#pragma once

#include "proto/report.pb.h"

namespace bench {

// The hash of a result that has nothing in it, such as no output.
inline constexpr const char* kEmptyResult = "nothing";

enum class Agreement {
  kUnchecked,
  kOneSided,
  kAgree,
  kUnsure,           // One side has strayed. More processes will tell whether that was chance.
  kCandidateStrays,  // From the known answer, or else from a steady base.
  kBaseStrays,
  kVarying,
};
// `cases` share the job's allowance for false alarms.
Agreement AgreementOf(const v1::CaseTrials& trials, int cases);
// Whether the sides surely give different results, so that their times mean nothing.
bool IsMismatch(const v1::CaseTrials& trials, int cases);

// Whether any of its processes lacked the known answer.
bool IsWrong(const v1::CaseTrials& trials, const v1::Trial& side);
bool IsSteady(const v1::Trial& side);

// Fills in all that a report says of the results, but for its status.
void JudgeResults(const v1::CaseTrials& trials, int cases, v1::CaseReport& report);
// Without a known answer, a mismatch is the candidate's doing.
bool HasWrongResult(const v1::CaseReport& judged, bool of_candidate);

}  // namespace bench
