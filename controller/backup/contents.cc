#include "controller/backup/contents.h"

#include <absl/strings/numbers.h>

#include <fstream>
#include <sstream>

#include "backup/index.h"
#include "base/digest.h"
#include "base/text.h"
#include "controller/archive/mending.h"
#include "controller/store/database_copy.h"
#include "proto/rpc.h"

namespace bench::archive {
namespace {

using Send = std::function<absl::Status(const stored::FilePiece&)>;

constexpr const char* kDatabase = "bench.db";
constexpr const char* kBranches = "branches.json";
constexpr const char* kAttachments = "attachments";

std::string NameInBackup(const Manifest& manifest, const stored::Part& part,
                         const stored::File& file) {
  return "archive/" + manifest.PathOf(part, file);
}

std::string NameOfAttachment(int64_t job, const std::string& digest) {
  return fmt::format("{}/{}/{}", kAttachments, job, digest);
}

absl::Status SendFile(std::istream&& file, const std::string& name, const Send& send) {
  stored::FilePiece piece;
  piece.set_name(name);
  while (ReadPiece(file, *piece.mutable_data())) RETURN_IF_ERROR(send(piece));
  return file.eof() ? absl::OkStatus() : SystemError("read " + name);
}

absl::Status SendText(const std::string& text, const std::string& name, BackupIndex& index,
                      const Send& send) {
  index.files[name] = Sha256(text);
  return SendFile(std::istringstream(text), name, send);
}

// Keeps each file under the digest of its name, so that no name can lead elsewhere.
class Received {
 public:
  explicit Received(fs::path folder) : folder_(std::move(folder)) {}

  fs::path PathOf(const std::string& name) const { return folder_ / Sha256(WithoutDataset(name)); }

  absl::Status TakeAll(const NextPiece& receive) const {
    for (stored::FilePiece piece; receive(piece);)
      RETURN_IF_ERROR(AppendPiece(PathOf(piece.name()), piece.data()));
    return absl::OkStatus();
  }

  absl::Status Check(const std::string& name, const std::string& sha256) const {
    return CheckBackupFile(PathOf(name), name, sha256);
  }

  // Also checks the files that the database does not list.
  absl::StatusOr<BackupIndex> ReadIndex() const {
    ASSIGN_OR_RETURN(BackupIndex index, BackupIndex::Read(PathOf(kBackupIndex)));
    RETURN_IF_ERROR(Check(kDatabase, index.files[kDatabase]));
    if (index.files.contains(kBranches)) RETURN_IF_ERROR(Check(kBranches, index.files[kBranches]));
    return index;
  }

 private:
  fs::path folder_;
};

absl::StatusOr<Manifest> ManifestOfCopy(const fs::path& database) {
  ASSIGN_OR_RETURN(const auto store, Store::Open(database));
  return store->Get(Manifest::Read);
}

absl::Status RestoreReceived(Dataset& dataset, const Received& received, const BackupIndex& index) {
  ASSIGN_OR_RETURN(const auto ours, dataset.Current());
  ASSIGN_OR_RETURN(Manifest theirs, ManifestOfCopy(received.PathOf(kDatabase)));
  RETURN_IF_ERROR(dataset.folder().WriteMarker(*ours));
  for (stored::Part& part : theirs.parts) {
    for (stored::File& file : *part.mutable_files()) {
      const std::string name = NameInBackup(theirs, part, file);
      if (!IsMadeOf(file.kind() + part.month() + file.name(), "-"))
        return BadInput("the backup lists {}, which is no name of ours.", Quote(name));
      if (!Exists(received.PathOf(name)) && std::ranges::count(index.left_out, name) > 0) continue;
      RETURN_IF_ERROR(received.Check(name, file.sha256()));
      RETURN_IF_ERROR(
          dataset.folder().Place(received.PathOf(name), ours->PathOf(part, file), file));
    }
  }
  return dataset.Commit([&](Tables& tables) {
    RETURN_IF_ERROR(DatabaseCopy::Load(received.PathOf(kDatabase), tables));
    for (const stored::Part& part : theirs.parts) ArchiveTables(tables).PutPart(part);
    return absl::OkStatus();
  });
}

// A lost one is left out, as a lost file of the archive is.
absl::Status SendAttachments(const Attachments& attachments, BackupIndex& index, const Send& send,
                             std::vector<std::string>& damage) {
  ASSIGN_OR_RETURN(const auto files, attachments.All());
  for (const auto& [job, digest] : files) {
    const absl::StatusOr<std::string> data = attachments.Get(job, digest);
    if (absl::IsInvalidArgument(data.status())) continue;  // Its job was just deleted.
    if (!absl::IsNotFound(data.status())) RETURN_IF_ERROR(data.status());
    if (data.ok()) {
      RETURN_IF_ERROR(SendText(*data, NameOfAttachment(job, digest), index, send));
    } else {
      index.left_out.push_back(NameOfAttachment(job, digest));
      damage.push_back(Message(data.status()));
    }
  }
  return absl::OkStatus();
}

absl::Status TakeAttachment(const Attachments& attachments, const Received& received, int64_t job,
                            const std::string& digest) {
  const std::string name = NameOfAttachment(job, digest);
  RETURN_IF_ERROR(received.Check(name, digest));
  ASSIGN_OR_RETURN(const std::string data, ReadFile(received.PathOf(name), kMaxAttachmentBytes));
  return attachments.Put(job, data);
}

absl::Status RestoreAttachments(const Attachments& attachments, const Received& received,
                                const BackupIndex& index) {
  std::vector<std::string> names = index.left_out;  // Another backup may have given it those.
  std::erase_if(names, [&](const std::string& name) { return !Exists(received.PathOf(name)); });
  for (const auto& [name, digest] : index.files) names.push_back(name);
  for (const std::string& name : names) {
    const std::vector<std::string> path = Split(name, '/');
    int64_t job = 0;
    if (path.size() == 3 && path[0] == kAttachments && absl::SimpleAtoi(path[1], &job))
      RETURN_IF_ERROR(TakeAttachment(attachments, received, job, path[2]));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::set<std::pair<int64_t, std::string>>> LostAttachments(
    const Attachments& attachments) {
  ASSIGN_OR_RETURN(auto files, attachments.All());
  std::erase_if(files, [&](const auto& file) {
    return !absl::IsNotFound(attachments.Get(file.first, file.second).status());
  });
  return files;
}

absl::Status RestoreAll(Dataset& dataset, Branches& branches, const Received& received,
                        const NextPiece& receive) {
  RETURN_IF_ERROR(received.TakeAll(receive));
  ASSIGN_OR_RETURN(const BackupIndex index, received.ReadIndex());
  RETURN_IF_ERROR(RestoreAttachments(dataset.attachments(), received, index));
  RETURN_IF_ERROR(RestoreReceived(dataset, received, index));
  if (!index.files.contains(kBranches)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string saved,
                   ReadFile(received.PathOf(kBranches), Branches::kMostSavedBytes));
  return branches.Restore(saved);
}

// Gives whether any of the archive's files is still lost.
absl::StatusOr<bool> PutFilesBack(Dataset& dataset, const Received& received,
                                  stored::MendReceipt& receipt) {
  ASSIGN_OR_RETURN(const auto manifest, dataset.Current());
  bool is_any_lost = false;
  for (const stored::Part& part : manifest->parts) {
    for (const stored::File& file : part.files()) {
      const std::string path = manifest->PathOf(part, file);
      if (dataset.folder().CheckQuickly(path, file).ok()) continue;
      const std::string name = NameInBackup(*manifest, part, file);
      if (!received.Check(name, file.sha256()).ok()) {
        is_any_lost = true;
        continue;
      }
      RETURN_IF_ERROR(dataset.folder().PutBack(received.PathOf(name), path));
      receipt.set_files(receipt.files() + 1);
    }
  }
  ASSIGN_OR_RETURN(const auto lost, LostAttachments(dataset.attachments()));
  for (const auto& [job, digest] : lost) {
    if (TakeAttachment(dataset.attachments(), received, job, digest).ok())
      receipt.set_files(receipt.files() + 1);
  }
  return is_any_lost;
}

absl::Status MendAll(Dataset& dataset, Mender& mender, const fs::path& staging,
                     const std::function<bool(stored::MendRequest&)>& receive,
                     stored::MendReceipt& receipt) {
  const Received received(staging);
  stored::MendRequest request;
  bool gives_up = false;
  while (receive(request)) {
    // It comes last, so a stream that breaks off gives up nothing.
    gives_up = request.gives_up();
    if (request.has_piece())
      RETURN_IF_ERROR(AppendPiece(received.PathOf(request.piece().name()), request.piece().data()));
  }
  ASSIGN_OR_RETURN(const bool is_any_lost, PutFilesBack(dataset, received, receipt));
  if (is_any_lost && Exists(received.PathOf(kBackupIndex))) {
    // Compaction has often replaced a file since the backup, which then has its jobs elsewhere.
    ASSIGN_OR_RETURN(const BackupIndex index, received.ReadIndex());
    Settings settings = dataset.settings();
    settings.folder = staging / "backup";
    settings.database = staging / kDatabase;
    ASSIGN_OR_RETURN(const auto store, Store::Open(settings.database));
    Dataset backup(*store, settings);
    RETURN_IF_ERROR(RestoreReceived(backup, received, index));
    RETURN_IF_ERROR(mender.TakeFrom(backup, index.dataset));
  }
  return mender.ReplaceLostParts(gives_up, receipt);
}

}  // namespace

absl::Status Backup(Dataset& dataset, Branches& branches, const Cancelled& cancelled,
                    const Send& send) {
  ASSIGN_OR_RETURN(auto writing, dataset.AwaitWriter(cancelled));
  ASSIGN_OR_RETURN(const auto manifest, dataset.Current());
  const fs::path& folder = dataset.folder().path();
  ASSIGN_OR_RETURN(const auto staged, TemporaryFolder::Create(folder / manifest->Staging()));
  const fs::path database = staged.path() / kDatabase;
  BackupIndex index{manifest->dataset};
  RETURN_IF_ERROR(dataset.InspectRows(cancelled));
  ASSIGN_OR_RETURN(index.damaged_rows, dataset.DamagedRows());
  ASSIGN_OR_RETURN(index.last_job, dataset.store().Get(DatabaseCopy::LastJob));
  RETURN_IF_ERROR(DatabaseCopy::Write(dataset.settings().database, database));
  ASSIGN_OR_RETURN(index.files[kDatabase], Sha256OfFile(database));
  // It stays readable, although maintenance may now clear the staging folder.
  std::ifstream copy(database, std::ios::binary);
  writing.unlock();
  RETURN_IF_ERROR(SendFile(std::move(copy), kDatabase, send));

  for (const stored::Part& part : manifest->parts) {
    for (const stored::File& file : part.files()) {
      const std::string path = manifest->PathOf(part, file);
      const std::string name = NameInBackup(*manifest, part, file);
      if (!dataset.folder().CheckFully(path, file).ok()) {
        index.left_out.push_back(name);
        continue;
      }
      RETURN_IF_ERROR(SendFile(std::ifstream(folder / path, std::ios::binary), name, send));
      index.files[name] = file.sha256();
    }
  }
  std::vector<std::string> damage = index.damaged_rows;
  RETURN_IF_ERROR(SendAttachments(dataset.attachments(), index, send, damage));
  RETURN_IF_ERROR(SendText(branches.Save(), kBranches, index, send));
  if (const auto& seal = dataset.settings().seal_installation) {
    ASSIGN_OR_RETURN(const std::string sealed, seal());
    RETURN_IF_ERROR(SendText(sealed, kSealedInstallation, index, send));
  }
  stored::FilePiece last;
  last.set_name(kBackupIndex);
  last.set_data(index.Text());
  dataset.SoundParts(*manifest, damage);
  last.mutable_damage()->Add(damage.begin(), damage.end());
  return send(last);
}

absl::Status Restore(Dataset& dataset, Branches& branches, const Cancelled& cancelled,
                     const NextPiece& receive) {
  ASSIGN_OR_RETURN(const auto writing, dataset.AwaitWriter(cancelled));
  RETURN_IF_ERROR(dataset.store().Transact(DatabaseCopy::CheckUnused));
  RETURN_IF_ERROR(dataset.RemoveUnneeded());
  ASSIGN_OR_RETURN(const auto ours, dataset.Current());
  const Received received(dataset.folder().path() / ours->Staging());
  absl::Status outcome = RestoreAll(dataset, branches, received, receive);
  outcome.Update(dataset.RemoveUnneeded());
  return outcome;
}

absl::StatusOr<stored::LostFiles> FindLostFiles(Dataset& dataset, const Cancelled& cancelled) {
  // Not Current(), since dataset.json may be lost too.
  ASSIGN_OR_RETURN(const Manifest manifest, dataset.store().Get(Manifest::Read));
  stored::LostFiles lost;
  for (const stored::Part& part : manifest.parts) {
    if (cancelled && cancelled()) return Interrupted();
    for (const stored::File& file : part.files()) {
      if (!dataset.folder().CheckFully(manifest.PathOf(part, file), file).ok())
        lost.add_names(NameInBackup(manifest, part, file));
    }
  }
  ASSIGN_OR_RETURN(const auto attached, LostAttachments(dataset.attachments()));
  for (const auto& [job, digest] : attached) lost.add_names(NameOfAttachment(job, digest));
  return lost;
}

absl::StatusOr<stored::MendReceipt> Mend(Dataset& dataset, const Cancelled& cancelled,
                                         const std::function<bool(stored::MendRequest&)>& receive) {
  ASSIGN_OR_RETURN(const auto writing, dataset.AwaitWriter(cancelled));
  Mender mender(dataset, cancelled);
  RETURN_IF_ERROR(mender.MendMarker());
  ASSIGN_OR_RETURN(const auto ours, dataset.Current());
  ASSIGN_OR_RETURN(const auto staged,
                   TemporaryFolder::Create(dataset.folder().path() / ours->Staging()));
  stored::MendReceipt receipt;
  RETURN_IF_ERROR(MendAll(dataset, mender, staged.path(), receive, receipt));
  return receipt;
}

}  // namespace bench::archive
