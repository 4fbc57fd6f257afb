// Puts other dependencies into a side's tree, for the profile's commands to use (docs/projects.md).
#pragma once

#include "controller/jobs/profile.h"

namespace bench {

inline constexpr const char* kPatchFolder = ".patches";

struct Patcher {
  // Anyone may have written a patch, so the side is then not trusted.
  absl::Status AddPatches(const v1::Work::OfSide& wanted, v1::Side& side) const;
  // Asks for the very versions that an earlier build had.
  absl::Status AddManifest(const std::string& manifest, v1::Side& side) const;

  fs::path mirror;
  const v1::Settings& settings;
  // The only repositories that may be fetched. Null on the user's own machine.
  const std::vector<std::string>* allowed_urls;
  const Cancelled& cancelled;
};

}  // namespace bench
