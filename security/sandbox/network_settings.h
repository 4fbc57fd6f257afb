// The machine's proxy, mirror and certificate settings, which a sandbox with the network gets.
#pragma once

#include <map>

#include "base/subprocess.h"

namespace bench {

Environment NetworkSettingVariables();

// From each path outside to its path inside, where the home folder is `home`. Some may not exist.
std::map<fs::path, fs::path> NetworkSettingFiles(const fs::path& home);

}  // namespace bench
