#pragma once

#include <vector>

#include "provisioning/ssh_session.h"

namespace bench {

// The .deb files at those files or folders. With none, those that scripts/package has built.
absl::StatusOr<std::vector<fs::path>> FindPackages(std::vector<fs::path> places);

// Sends the packages, the files that `benchctl runner add` wrote to `folder`, and the toolchain at
// `rust` unless that is empty, and has provisioning/remote/install-runner put them in place. `say`
// gets a line on each step.
absl::Status InstallRunner(SshSession& ssh, const std::vector<fs::path>& packages,
                           const fs::path& folder, const fs::path& rust, const Notify& say);

}  // namespace bench
