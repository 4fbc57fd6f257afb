#pragma once

#include "cli/output.h"
#include "client/session.h"

namespace bench {

inline const Option kExplain{
    .names = "--explain",
    .help = "After the verdict, sample the three worst\ncases, and say which functions grew",
    .kind = Option::Kind::kSwitch};

// As Output::Conclude, with the explanations of the worst cases. If those fail, the verdict stands.
absl::StatusOr<int> ConcludeAndExplain(const Output& output, Session& session, v1::Report report);

}  // namespace bench
