#include "controller/queue/build_pieces.h"

#include <absl/strings/numbers.h>

#include <fstream>

#include "base/digest.h"

namespace bench {
namespace {

constexpr const char* kIndexOfPieces = "index";

}  // namespace

// One that is damaged lists nothing, and the runners then build again.
v1::SharedBuilds BuildPieces::Read(int64_t job) const {
  v1::SharedBuilds builds;
  const auto bytes = ReadFile(FolderOf(job) / kIndexOfPieces, 64 * kMiB);
  return bytes.ok() && builds.ParseFromString(*bytes) ? builds : v1::SharedBuilds();
}

absl::StatusOr<v1::SharedBuilds> BuildPieces::Claim(const v1::BuildClaim& claim) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const Job job, queue_.Find(claim.attempt().job()));
  v1::SharedBuilds builds = Read(job.id);
  if (claim.side() != "base" && claim.side() != "candidate") return builds;
  int& builder = builders_[{job.id, claim.side()}];
  if (std::ranges::none_of(job.parts, [&](const Part& part) {
        return part.attempt == builder && part.state == v1::RUNNING;
      }))
    builder = claim.attempt().number();
  builds.set_is_granted(builder == claim.attempt().number());
  return builds;
}

absl::Status BuildPieces::Put(int64_t job, const v1::BuildPiece& piece,
                              const std::function<std::optional<std::string>()>& next) {
  ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(FolderOf(job)));
  const fs::path file = staged.path() / "archive";
  std::ofstream out(file, std::ios::binary);
  for (uintmax_t bytes = 0; const std::optional<std::string> data = next();) {
    bytes += data->size();
    if (bytes > kMostBytesOfPiece) {
      return BadInput("it is over {} GiB, which is too large to share. Leave out --runners.",
                      kMostBytesOfPiece >> 30);
    }
    if (!(out << *data << std::flush)) return SystemError("write " + file.string());
  }
  ASSIGN_OR_RETURN(const std::string digest, Sha256OfFile(file));
  if (digest != piece.archive()) return Outage("the archive did not arrive whole.");

  const std::lock_guard lock(mutex_);
  v1::SharedBuilds builds = Read(job);
  if (std::ranges::count(builds.pieces(), piece.name(), &v1::BuildPiece::name) > 0)
    return absl::OkStatus();
  if (builds.pieces_size() == kMostPiecesOfJob || piece.ByteSizeLong() > 5 * kMiB)
    return BadInput("a job may share {} folders, with short manifests.", kMostPiecesOfJob);
  RETURN_IF_ERROR(Rename(file, FolderOf(job) / digest));
  *builds.add_pieces() = piece;
  return WriteFile(FolderOf(job) / kIndexOfPieces, builds.SerializeAsString());
}

std::optional<fs::path> BuildPieces::FindArchive(int64_t job, const std::string& digest) {
  const std::lock_guard lock(mutex_);
  const v1::SharedBuilds builds = Read(job);
  if (std::ranges::count(builds.pieces(), digest, &v1::BuildPiece::archive) == 0)
    return std::nullopt;
  return FolderOf(job) / digest;
}

void BuildPieces::Sweep() {
  const auto is_over = [&](int64_t job) {
    const absl::StatusOr<Job> found = queue_.Find(job);
    return found.ok() ? found->has_ended() : absl::IsInvalidArgument(found.status());
  };
  const std::lock_guard lock(mutex_);
  std::erase_if(builders_, [&](const auto& claim) { return is_over(claim.first.first); });
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator(root_, ignored)) {
    if (int64_t job = 0; absl::SimpleAtoi(folder.path().filename().string(), &job) && is_over(job))
      RemoveTree(folder.path()).IgnoreError();
  }
}

}  // namespace bench
