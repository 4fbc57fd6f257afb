#include "agent/build/archives.h"

#include "base/digest.h"
#include "security/sandbox/script.h"

namespace bench {

absl::Status Archives::RunTar(const std::string& title, const std::string& flags,
                              const fs::path& folder, const fs::path& archive_folder,
                              bool creates) const {
  const Script tar{title,
                   R"(tar --file "$BENCH_ARCHIVE/tree.tar" )" + flags,
                   {},
                   job_.settings().step_timeout_seconds()};
  const Sandbox sandbox{
      .isolated = !job_.settings().no_sandbox(),
      .folders = {{"BENCH_SRC", folder, !creates}, {"BENCH_ARCHIVE", archive_folder, creates}},
      .limits = limits_};
  return RunScript(sandbox, tar, job_.cancelled, [](const auto&) { return absl::OkStatus(); });
}

absl::Status Archives::Unpack(const std::string& id, const fs::path& folder, Times times) const {
  ASSIGN_OR_RETURN(const TemporaryFolder download, cache_.NewFolder());
  RETURN_IF_ERROR(job_.download_tree(id, download.path() / "tree.tar"));
  const bool are_sources = times == Times::kNow;
  return RunTar(
      are_sources ? "unpacking the sources" : "unpacking another runner's build",
      fmt::format("--extract --no-same-owner {}", are_sources ? "--touch" : "--same-permissions"),
      folder, download.path(), /*creates=*/false);
}

absl::Status Archives::Upload(const fs::path& folder, v1::BuildPiece piece) const {
  ASSIGN_OR_RETURN(const TemporaryFolder packed, cache_.NewFolder());
  RETURN_IF_ERROR(RunTar("packing the " + piece.name(), "--create --format=posix .", folder,
                         packed.path(), /*creates=*/true));
  ASSIGN_OR_RETURN(*piece.mutable_archive(), Sha256OfFile(packed.path() / "tree.tar"));
  return job_.put_piece(piece, packed.path() / "tree.tar");
}

}  // namespace bench
