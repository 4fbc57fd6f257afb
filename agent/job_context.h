#pragma once

#include "agent/journal.h"
#include "base/files.h"
#include "proto/job.pb.h"

namespace bench {

// What every phase of an attempt works with.
struct JobContext {
  const v1::JobSpec& spec;
  Journal& journal;
  Cancelled cancelled;
  // Saves one of the job's git trees, or a commit's git folder, as a tar archive.
  std::function<absl::Status(const std::string& tree, const fs::path& archive)> download_tree;
  // Has the controller keep a file with the job, and gives its name.
  std::function<absl::StatusOr<std::string>(const std::string& data)> put_artifact;
  v1::Part part;
  // These two are as the calls ShareBuilds and PutBuildPiece.
  std::function<absl::StatusOr<v1::SharedBuilds>(const std::string& side)> share_builds;
  std::function<absl::Status(const v1::BuildPiece& piece, const fs::path& archive)> put_piece;
  // As the call GetEarlierEvents.
  std::function<absl::StatusOr<std::vector<v1::Event>>()> earlier_events;
  // As the call GetSecrets. After a restart of the controller, it waits a while for the client.
  std::function<absl::StatusOr<v1::Secrets>()> secrets;

  const v1::Settings& settings() const { return spec.settings(); }
};

}  // namespace bench
