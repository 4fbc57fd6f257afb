#pragma once

#include "base/files.h"

namespace bench {

// Drops a build's large files from the page cache. How much of a mapped program counts as resident
// depends on how it got into that cache: by up to half, for one and the same binary. After this,
// both sides read theirs in the same way.
void DropFromPageCache(const fs::path& folder);

}  // namespace bench
