#include "controller/backup/schedule.h"

#include <absl/time/clock.h>

#include "backup/bucket.h"
#include "backup/files.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "controller/backup/contents.h"

namespace bench {
namespace {

constexpr size_t kShortestPassphrase = 16;
constexpr absl::Duration kPauseAfterFailure = absl::Minutes(5);

}  // namespace

absl::StatusOr<BackupSettings> BackupSettings::Read(const Arguments& file, const Option& section) {
  const Option passphrase_file{.names = "passphrase_file"};
  const Option to{.names = "to"};
  const Option options{.names = "options", .kind = Option::Kind::kRepeated};
  const Option every{.names = "every", .fallback = "24h"};
  const Option keep{.names = "keep", .fallback = "7"};
  ASSIGN_OR_RETURN(const Arguments keys,
                   file.Section(section, {passphrase_file, to, options, every, keep}));
  BackupSettings settings;
  ASSIGN_OR_RETURN(const fs::path secret, keys.Path(passphrase_file));
  ASSIGN_OR_RETURN(settings.passphrase, ReadSecret(secret));
  if (settings.passphrase.size() < kShortestPassphrase) {
    return BadInput(
        "the passphrase in {} needs {} characters or more. `openssl rand -hex 16` makes one.",
        secret.string(), kShortestPassphrase);
  }
  ASSIGN_OR_RETURN(const double seconds, keys.Seconds(every, 1));
  settings.every = absl::Seconds(seconds);
  ASSIGN_OR_RETURN(settings.keep, keys.Count(keep, 1, 100));
  if (!keys.Has(to)) return settings;
  ASSIGN_OR_RETURN(const StorageOptions given, StorageOptions::Parse(keys.List(options)));
  ASSIGN_OR_RETURN(settings.bucket, BackupBucket::AccessTo(keys.Text(to), given));
  return settings;
}

absl::Status BackupSchedule::SendIfDue(const StoreAccess& access, const Cancelled& cancelled) {
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(BackupBucket bucket, BackupBucket::Open(access, cancelled));
  ASSIGN_OR_RETURN(const auto manifest, dataset_.Current());
  absl::Time newest = absl::InfinitePast();
  for (const KeptBackup& backup : bucket.catalog().backups) {
    if (backup.index.dataset == manifest->dataset) newest = backup.made;
  }
  next_try_ = newest + settings_.every;
  if (newest <= now && now < next_try_) return absl::OkStatus();
  RETURN_IF_ERROR(archive::Backup(
      dataset_, branches_, cancelled,
      [&](const stored::FilePiece& piece) { return bucket.Add(piece.name(), piece.data()); }));
  RETURN_IF_ERROR(bucket.Finish(now, settings_.keep));
  next_try_ = now + settings_.every;
  Log("sent a backup to {}", access.root.url);
  return absl::OkStatus();
}

absl::Status BackupSchedule::Step(const Cancelled& cancelled) {
  if (!settings_.bucket || absl::Now() < next_try_) return outcome_;
  absl::Status outcome = SendIfDue(*settings_.bucket, cancelled);
  if (!outcome.ok()) next_try_ = absl::Now() + std::min(settings_.every, kPauseAfterFailure);
  const std::lock_guard lock(mutex_);
  return outcome_ = std::move(outcome);
}

std::optional<std::string> BackupSchedule::Trouble() const {
  const std::lock_guard lock(mutex_);
  if (outcome_.ok()) return std::nullopt;
  return "The scheduled backup failed: " + Printable(Message(outcome_));
}

absl::StatusOr<stored::BackupListing> BackupSchedule::List(const Cancelled& cancelled) const {
  if (!settings_.bucket)
    return BadInput("controller.yaml names no bucket for backups. Name s3://BUCKET/FOLDER.");
  ASSIGN_OR_RETURN(const BackupBucket bucket, BackupBucket::Open(*settings_.bucket, cancelled));
  return bucket.catalog().Listing();
}

absl::Status LoadWaitingBackup(const fs::path& folder, archive::Dataset& dataset,
                               Branches& branches) {
  const fs::path backup = folder / kBackupToLoad;
  if (!Exists(backup)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto next, OpenBackup(backup));
  if (const absl::Status loaded = archive::Restore(dataset, branches, StopRequested, next);
      !loaded.ok()) {
    return Failure("cannot load {}: {}\nTo start without it, remove that folder.", backup.string(),
                   Message(loaded));
  }
  Log("loaded the backup");
  return RemoveTree(backup);
}

}  // namespace bench
