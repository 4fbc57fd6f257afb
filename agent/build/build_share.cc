#include "agent/build/build_share.h"

#include "agent/build/inventory.h"
#include "base/pause.h"
#include "base/text.h"

namespace bench {
namespace {

std::string PieceName(const std::string& role, bool is_of_adapter, BuildShare::Piece piece) {
  return fmt::format("{}'s {}{}", role, is_of_adapter ? "added " : "",
                     piece == BuildShare::Piece::kBuild ? "build" : "dependencies");
}

}  // namespace

const v1::BuildPiece* BuildShare::Find(const std::string& name) const {
  const auto found = std::ranges::find(known_.pieces(), name, &v1::BuildPiece::name);
  return found == known_.pieces().end() ? nullptr : &*found;
}

absl::StatusOr<bool> BuildShare::Claim(const std::string& role) {
  if (!is_shared()) return true;
  ASSIGN_OR_RETURN(known_, job_.share_builds(role));
  return known_.is_granted();
}

bool BuildShare::IsComplete(const std::string& role, const v1::Side& side) const {
  return Find(PieceName(role, side.has_adapter(), Piece::kBuild)) != nullptr;
}

absl::StatusOr<bool> BuildShare::Take(Piece piece, BuiltSide& stage) {
  const v1::BuildPiece* found = Find(PieceName(stage.role(), stage.is_of_adapter(), piece));
  if (found == nullptr) return false;
  job_.journal.SetProgress("receiving the " + found->name(), "");
  ASSIGN_OR_RETURN(TemporaryFolder made, cache_.NewFolder());
  const fs::path& folder = received_.emplace_back(std::move(made)).path();
  RETURN_IF_ERROR(archives_.Unpack(found->archive(), folder, Archives::Times::kKept));
  stage.manifest = found->manifest();
  stage.trusted = found->trusted();
  if (piece == Piece::kDependencies) {
    stage.deps = folder;
    stage.deps_key = found->key();
    return true;
  }
  ASSIGN_OR_RETURN(const Inventory inventory,
                   Inventory::Take(folder, "the " + found->name(), max_bytes_, job_.cancelled));
  if (inventory.digest != found->digest())
    return Outage("the {} did not arrive as it was built.", found->name());
  stage.out = folder;
  stage.key = found->key();
  stage.digest = found->digest();
  stage.is_cached = found->cached();
  return true;
}

absl::Status BuildShare::AwaitDependencies(BuiltSide& base) {
  while (true) {
    ASSIGN_OR_RETURN(const bool is_taken, Take(Piece::kDependencies, base));
    if (is_taken) return absl::OkStatus();
    job_.journal.SetWaiting("waiting for the base's dependencies", "");
    RETURN_IF_ERROR(Pause(kSecondsBetweenClaims, job_.cancelled));
    ASSIGN_OR_RETURN(const bool is_ours, Claim(base.role()));
    if (is_ours &&
        Find(PieceName(base.role(), base.is_of_adapter(), Piece::kDependencies)) == nullptr)
      return absl::AbortedError("");
  }
}

absl::Status BuildShare::Give(Piece piece, const BuiltSide& stage) {
  if (!is_shared()) return absl::OkStatus();
  const bool is_build = piece == Piece::kBuild;
  v1::BuildPiece own;
  own.set_name(PieceName(stage.role(), stage.is_of_adapter(), piece));
  own.set_key(is_build ? stage.key : stage.deps_key);
  own.set_manifest(Printable(stage.manifest));
  own.set_trusted(stage.trusted);
  own.set_cached(stage.is_cached);
  if (is_build) own.set_digest(stage.digest);
  job_.journal.SetProgress("sending the " + own.name(), "");
  RETURN_IF_ERROR(archives_.Upload(is_build ? stage.out : *stage.deps, own));
  RETURN_IF_ERROR(Claim("").status());
  const v1::BuildPiece* kept = Find(own.name());
  const bool is_own =
      kept != nullptr && kept->digest() == own.digest() && kept->manifest() == own.manifest();
  return is_own ? absl::OkStatus() : absl::AbortedError("");
}

}  // namespace bench
