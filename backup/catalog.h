// The list of a bucket's backups: which of them a rotation may remove, and which one to take.
#pragma once

#include <absl/time/time.h>

#include <set>

#include "backup/index.h"
#include "proto/archive_service.pb.h"

namespace bench {

struct KeptBackup {
  // The name under which it has that file. Empty if it does not.
  std::string NameOf(const std::string& file) const;
  // Whether that file was already damaged when it was made.
  bool Lacks(const std::string& file) const;

  absl::Time made;
  BackupIndex index;                                       // Without the digests of its files.
  std::map<std::string, std::vector<std::string>> pieces;  // Their digests, by file.
  // Its database was later put back to an earlier state, so no later backup has all of its jobs.
  bool is_ahead = false;
};

struct BackupCatalog {
  // Errors are those of OpenList. The indexes of a list of version 1 are empty.
  static absl::StatusOr<BackupCatalog> Parse(std::string_view text, const std::string& name);
  std::string Text() const;
  v1::archive::BackupListing Listing() const;
  std::set<std::string> Pieces() const;

  // Then removes each backup for which there are `keep` later ones that have all that it has.
  void Add(KeptBackup backup, int keep);
  // The newest that was made by then. Without a time, it passes over those of an installation that
  // never had a job, and is bad input if an older one has jobs that the newest can't have.
  absl::StatusOr<const KeptBackup*> Choose(std::optional<absl::Time> at) const;

  std::vector<KeptBackup> backups;  // The oldest first.
};

}  // namespace bench
