#pragma once

#include <optional>

#include "base/files.h"
#include "proto/report.pb.h"

namespace bench {

// The user's copy of one scale's fixtures, with its manifest.json. Jobs read the agent's own copy.
class FixtureFolder {
 public:
  FixtureFolder(const fs::path& root, const v1::Settings& settings)
      : path_(root / settings.scale()) {}

  const fs::path& path() const { return path_; }
  // What `data` was last asked for, if it has run.
  absl::StatusOr<std::optional<uint64_t>> Seed() const;
  // Copies a DATA job's fixtures, unless they are all there. Returns whether it did.
  absl::StatusOr<bool> Update(const v1::Report& report) const;

 private:
  fs::path path_;
};

}  // namespace bench
