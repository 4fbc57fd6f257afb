#pragma once

#include "controller/archive/tracks.h"

namespace bench::archive {

// The commands that measure more of a branch, in the way in which its tracks were measured.
class GapCommands {
 public:
  // `asked` stands for the project if none of its jobs can be read.
  static absl::StatusOr<GapCommands> Read(Dataset& dataset, Snapshot& snapshot,
                                          const Branch& branch, const std::vector<Track>& tracks,
                                          const v1::ProjectChoice& asked,
                                          const Cancelled& cancelled);

  // One command line, with a comparison for each way in which those tracks were measured. Without
  // any, it compares all cases in the usual way.
  std::string For(Chain::Span span, const std::vector<const Track*>& tracks) const;

 private:
  explicit GapCommands(const Branch& branch) : branch_(branch) {}

  const Branch& branch_;
  v1::JobSpec usual_;
  std::map<int64_t, v1::JobSpec> specs_;  // By job.
};

}  // namespace bench::archive
