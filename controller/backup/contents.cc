#include "controller/backup/contents.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "backup/files.h"
#include "base/digest.h"
#include "base/json_text.h"
#include "base/text.h"
#include "controller/store/database_copy.h"
#include "report/json_report.h"

namespace bench::archive {
namespace {

using Send = std::function<absl::Status(const stored::FilePiece&)>;

constexpr int kBackupVersion = 1;
constexpr const char* kDatabase = "bench.db";

absl::Status SendFile(std::ifstream file, const std::string& name, const Send& send) {
  stored::FilePiece piece;
  piece.set_name(name);
  while (ReadPiece(file, *piece.mutable_data())) RETURN_IF_ERROR(send(piece));
  return file.eof() ? absl::OkStatus() : SystemError("read " + name);
}

// Keeps each file under the digest of its name, so that no name can lead elsewhere.
class Received {
 public:
  explicit Received(fs::path folder) : folder_(std::move(folder)) {}

  fs::path PathOf(const std::string& name) const { return folder_ / Sha256(name); }

  absl::Status TakeAll(const std::function<bool(stored::FilePiece&)>& receive) const {
    for (stored::FilePiece piece; receive(piece);)
      RETURN_IF_ERROR(AppendPiece(PathOf(piece.name()), piece.data()));
    return absl::OkStatus();
  }

  absl::Status Check(const std::string& name, const nlohmann::json& sha256) const {
    if (sha256 == Sha256OfFile(PathOf(name)).value_or("")) return absl::OkStatus();
    return BadInput("the backup's file {} is missing or damaged. Use another backup.", Quote(name));
  }

  // A backup names the files that were damaged when it was made, and lacks them.
  bool WasLeftOut(const std::string& name) const {
    const auto index = ReadBackupIndex(PathOf(kBackupIndex)).value_or(nlohmann::json());
    const nlohmann::json& names = Member(index, "left_out");
    return std::find(names.begin(), names.end(), nlohmann::json(name)) != names.end();
  }

  absl::Status CheckDatabase() const {
    const auto index = ReadBackupIndex(PathOf(kBackupIndex));
    if (!index.ok() || Member(*index, "version") != kBackupVersion)
      return BadInput("{} is damaged, or from a newer release of Delta Bench.", kBackupIndex);
    return Check(kDatabase, Member(Member(*index, "files"), kDatabase));
  }

 private:
  fs::path folder_;
};

absl::StatusOr<Manifest> ManifestOfCopy(const fs::path& database) {
  ASSIGN_OR_RETURN(const auto store, Store::Open(database));
  return store->Get([](Tables& tables) {
    Manifest manifest{ArchiveTables(tables).State().dataset};
    manifest.parts = ArchiveTables(tables).Parts(manifest.has_all_parts);
    return manifest;
  });
}

absl::Status RestoreReceived(Dataset& dataset, const Manifest& ours, const Received& received) {
  RETURN_IF_ERROR(received.CheckDatabase());
  ASSIGN_OR_RETURN(Manifest theirs, ManifestOfCopy(received.PathOf(kDatabase)));
  RETURN_IF_ERROR(dataset.folder().WriteMarker(ours));
  for (stored::Part& part : theirs.parts) {
    for (stored::File& file : *part.mutable_files()) {
      const std::string name = "archive/" + theirs.PathOf(part, file);
      if (!IsMadeOf(file.kind() + part.month() + file.name(), "-"))
        return BadInput("the backup lists {}, which is no name of ours.", Quote(name));
      if (!Exists(received.PathOf(name)) && received.WasLeftOut(name)) continue;
      RETURN_IF_ERROR(received.Check(name, file.sha256()));
      RETURN_IF_ERROR(dataset.folder().Place(received.PathOf(name), ours.PathOf(part, file), file));
    }
  }
  return dataset.Commit([&](Tables& tables) {
    RETURN_IF_ERROR(DatabaseCopy::Load(received.PathOf(kDatabase), tables));
    for (const stored::Part& part : theirs.parts) ArchiveTables(tables).PutPart(part);
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status Backup(Dataset& dataset, const Cancelled& cancelled, const Send& send) {
  ASSIGN_OR_RETURN(auto writing, dataset.AwaitWriter(cancelled));
  ASSIGN_OR_RETURN(const auto manifest, dataset.Current());
  const fs::path& folder = dataset.folder().path();
  ASSIGN_OR_RETURN(const auto staged, TemporaryFolder::Create(folder / manifest->Staging()));
  const fs::path database = staged.path() / kDatabase;
  RETURN_IF_ERROR(dataset.InspectRows(cancelled));
  RETURN_IF_ERROR(DatabaseCopy::Write(dataset.settings().database, database));
  nlohmann::ordered_json files;
  ASSIGN_OR_RETURN(files[kDatabase], Sha256OfFile(database));
  // It stays readable, although maintenance may now clear the staging folder.
  std::ifstream copy(database, std::ios::binary);
  writing.unlock();
  RETURN_IF_ERROR(SendFile(std::move(copy), kDatabase, send));
  std::vector<std::string> left_out;

  for (const stored::Part& part : manifest->parts) {
    for (const stored::File& file : part.files()) {
      const std::string name = manifest->PathOf(part, file);
      if (!dataset.folder().CheckFully(name, file).ok()) {
        left_out.push_back("archive/" + name);
        continue;
      }
      RETURN_IF_ERROR(
          SendFile(std::ifstream(folder / name, std::ios::binary), "archive/" + name, send));
      files["archive/" + name] = file.sha256();
    }
  }
  if (const auto& seal = dataset.settings().seal_installation) {
    stored::FilePiece sealed;
    sealed.set_name(kSealedInstallation);
    ASSIGN_OR_RETURN(*sealed.mutable_data(), seal());
    files[kSealedInstallation] = Sha256(sealed.data());
    RETURN_IF_ERROR(send(sealed));
  }
  stored::FilePiece index;
  index.set_name(kBackupIndex);
  ASSIGN_OR_RETURN(std::vector<std::string> damage, dataset.DamagedRows());
  dataset.SoundParts(*manifest, damage);
  index.mutable_damage()->Add(damage.begin(), damage.end());
  index.set_data(Dump({{"version", kBackupVersion},
                       {"dataset", manifest->dataset},
                       {"files", files},
                       {"left_out", left_out}}));
  return send(index);
}

absl::Status Restore(Dataset& dataset, const Cancelled& cancelled,
                     const std::function<bool(stored::FilePiece&)>& receive) {
  ASSIGN_OR_RETURN(const auto writing, dataset.AwaitWriter(cancelled));
  RETURN_IF_ERROR(dataset.store().Transact(DatabaseCopy::CheckUnused));
  RETURN_IF_ERROR(dataset.RemoveUnneeded());
  ASSIGN_OR_RETURN(const auto ours, dataset.Current());
  const Received received(dataset.folder().path() / ours->Staging());
  absl::Status outcome = received.TakeAll(receive);
  if (outcome.ok()) outcome = RestoreReceived(dataset, *ours, received);
  outcome.Update(dataset.RemoveUnneeded());
  return outcome;
}

}  // namespace bench::archive
