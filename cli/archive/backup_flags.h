// How a command names a backup.
#pragma once

#include "client/backup.h"
#include "flags/command_line.h"

namespace bench {

namespace options {
inline const Option kAt{"--at", "TIME",
                        "Take the bucket's newest backup up to this time,\nsuch as 2026-03-01 or "
                        "2026-03-01T04:00:00Z"};
}  // namespace options

// From `place`, --at and the storage options.
absl::StatusOr<BackupSource> ReadBackupSource(const Arguments& arguments, const Option& place);

}  // namespace bench
