// Saves a finished job as results/<label>/<suite>.json.
#pragma once

#include "client/session.h"
#include "flags/command_line.h"

namespace bench {

// The value of --label, if it can name a folder.
absl::StatusOr<std::string> ReadLabel(const Arguments& arguments);

// One file for a run. For a comparison, one for each side, labelled base-<ref> and cand-<ref>.
absl::Status WriteResultFiles(const Arguments& arguments, Session& session,
                              const v1::Report& report);

}  // namespace bench
