#pragma once

#include <map>
#include <mutex>

#include "base/files.h"
#include "controller/queue/queue.h"

namespace bench {

// The builds that the runners of one job pass to each other, and who is making which. They are
// untrusted, serve that job alone, and go when it ends. Any thread may call it.
class BuildPieces {
 public:
  static constexpr uintmax_t kMostBytesOfPiece = uintmax_t{8} << 30;
  static constexpr int kMostPiecesOfJob = 8;

  BuildPieces(Queue& queue, fs::path root) : queue_(queue), root_(std::move(root)) {}

  // Claims are only in memory. After a restart a side may be built twice, and the first piece wins.
  absl::StatusOr<v1::SharedBuilds> Claim(const v1::BuildClaim& claim);
  // `next` gives the archive's bytes, and nothing at their end.
  absl::Status Put(int64_t job, const v1::BuildPiece& piece,
                   const std::function<std::optional<std::string>()>& next);
  // Nothing if the job has no such archive.
  std::optional<fs::path> FindArchive(int64_t job, const std::string& digest);
  // Removes those of the jobs that have ended.
  void Sweep();

 private:
  fs::path FolderOf(int64_t job) const { return root_ / std::to_string(job); }
  v1::SharedBuilds Read(int64_t job) const;

  Queue& queue_;
  fs::path root_;
  std::mutex mutex_;
  std::map<std::pair<int64_t, std::string>, int> builders_;  // The attempt, by job and side.
};

}  // namespace bench
