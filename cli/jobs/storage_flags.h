// The flags that choose an object store.
#pragma once

#include "flags/command_line.h"
#include "proto/job.pb.h"
#include "security/object_store/options.h"

namespace bench {

// Sets all but the credentials, which it gives. They are for an embedded agent alone, so with a
// shared controller any is bad input.
absl::StatusOr<StorageOptions> ReadStorage(const Arguments& arguments, const v1::Work& work,
                                           v1::Settings& settings);

}  // namespace bench
