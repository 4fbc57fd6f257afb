// The keys and variables that say where a machine keeps its mode and its locks.
#pragma once

#include "flags/command_line.h"
#include "security/mode/mode_files.h"

namespace bench {

// `own`, followed by those that ReadModeFiles takes.
std::vector<Option> WithModeOptions(std::vector<Option> own);
absl::StatusOr<ModeFiles> ReadModeFiles(const Arguments& arguments);

// Every agent of a machine shares this file, and the two of JobGate beside it.
inline const Option kMachineLock{"--machine-lock", "FILE", "Keeps two jobs from measuring at once",
                                 "/tmp/delta-bench.lock", "DELTA_BENCH_MACHINE_LOCK"};
fs::path ReadMachineLock(const Arguments& arguments);

}  // namespace bench
