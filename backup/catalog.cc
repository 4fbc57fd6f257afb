#include "backup/catalog.h"

#include <nlohmann/json.hpp>

#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/utc.h"

namespace bench {
namespace {

bool IsAmong(const std::vector<std::string>& some, const std::vector<std::string>& all) {
  return std::ranges::all_of(
      some, [&](const std::string& one) { return std::ranges::find(all, one) != all.end(); });
}

bool HasAllOf(const BackupIndex& later, const BackupIndex& earlier) {
  return later.dataset == earlier.dataset && IsAmong(later.left_out, earlier.left_out) &&
         IsAmong(later.damaged_rows, earlier.damaged_rows);
}

bool HasLaterJobs(const KeptBackup& one, const KeptBackup& other) {
  return one.index.last_job && other.index.last_job && *one.index.last_job > *other.index.last_job;
}

}  // namespace

std::string KeptBackup::NameOf(const std::string& file) const {
  for (const auto& [name, digests] : pieces) {
    if (WithoutDataset(name) == WithoutDataset(file)) return name;
  }
  return "";
}

bool KeptBackup::Lacks(const std::string& file) const {
  return std::ranges::count(index.left_out, WithoutDataset(file), WithoutDataset) > 0;
}

absl::StatusOr<BackupCatalog> BackupCatalog::Parse(std::string_view text, const std::string& name) {
  ASSIGN_OR_RETURN(const nlohmann::json list, OpenList(text, name));
  BackupCatalog catalog;
  bool is_sound = Member(list, "backups").is_array();
  for (const nlohmann::json& entry : Member(list, "backups")) {
    KeptBackup backup{.made = TimeAt(entry, "at").value_or(absl::UnixEpoch()),
                      .index = BackupIndex::FromJson(entry),
                      .is_ahead = Member(entry, "is_ahead") == true};
    backup.index.files.clear();
    for (const auto& [file, pieces] : Member(entry, "files").items()) {
      for (const nlohmann::json& piece : pieces) {
        const std::string& digest = backup.pieces[file].emplace_back(TextAt(piece, "sha256"));
        is_sound = is_sound && IsMadeOf(digest, "");
      }
    }
    catalog.backups.push_back(std::move(backup));
  }
  if (!is_sound) return absl::DataLossError(name + " is damaged.");
  return catalog;
}

std::string BackupCatalog::Text() const {
  nlohmann::json entries = nlohmann::json::array();
  for (const KeptBackup& backup : backups) {
    nlohmann::json& entry = entries.emplace_back(backup.index.ToJson());
    entry["at"] = UtcText(backup.made);
    entry["is_ahead"] = backup.is_ahead;
    entry["files"] = nlohmann::json::object();
    for (const auto& [file, digests] : backup.pieces) {
      for (const std::string& digest : digests)
        entry["files"][file].push_back({{"sha256", digest}});
    }
  }
  return SealList({{"backups", std::move(entries)}}).dump();
}

v1::archive::BackupListing BackupCatalog::Listing() const {
  v1::archive::BackupListing listing;
  for (const KeptBackup& backup : backups) {
    v1::archive::BackupListing::Backup& row = *listing.add_backups();
    const BackupIndex& index = backup.index;
    row.set_made_at(absl::ToUnixMicros(backup.made));
    row.set_dataset(index.dataset);
    if (index.last_job) row.set_last_job(*index.last_job);
    row.set_files(std::ssize(backup.pieces));
    row.mutable_left_out()->Add(index.left_out.begin(), index.left_out.end());
    row.mutable_damage()->Add(index.damaged_rows.begin(), index.damaged_rows.end());
  }
  return listing;
}

std::set<std::string> BackupCatalog::Pieces() const {
  std::set<std::string> all;
  for (const KeptBackup& backup : backups) {
    for (const auto& [file, digests] : backup.pieces) all.insert(digests.begin(), digests.end());
  }
  return all;
}

void BackupCatalog::Add(KeptBackup backup, int keep) {
  const std::string dataset = backup.index.dataset;
  for (KeptBackup& earlier : backups) {
    if (earlier.index.dataset == dataset && HasLaterJobs(earlier, backup)) earlier.is_ahead = true;
  }
  backups.push_back(std::move(backup));
  for (auto one = backups.begin(); one != backups.end();) {
    const auto stands_in = [&](const KeptBackup& later) {
      return HasAllOf(later.index, one->index);
    };
    const bool is_needed = one->index.dataset != dataset || one->is_ahead ||
                           std::count_if(one + 1, backups.end(), stands_in) < keep;
    one = is_needed ? one + 1 : backups.erase(one);
  }
}

absl::StatusOr<const KeptBackup*> BackupCatalog::Choose(std::optional<absl::Time> at) const {
  if (backups.empty()) return BadInput("there is no backup in that folder of the bucket.");
  const KeptBackup* chosen = nullptr;
  for (const KeptBackup& backup : backups) {
    if (at) {
      if (backup.made <= *at && (chosen == nullptr || backup.made >= chosen->made))
        chosen = &backup;
    } else if (chosen == nullptr || backup.index.last_job != 0 || chosen->index.last_job == 0) {
      chosen = &backup;
    }
  }
  if (chosen == nullptr) {
    return BadInput("no backup is that old. The first is of {}. See `benchctl backup list`.",
                    UtcText(backups[0].made));
  }
  const auto has_more = [&](const KeptBackup& other) { return HasLaterJobs(other, *chosen); };
  const auto fuller = std::find_if(backups.rbegin(), backups.rend(), has_more);
  if (at || fuller == backups.rend()) return chosen;
  return BadInput(
      "the newest backup, of {}, ends at job {}, but that of {} goes on to job {}. Choose one with "
      "--at TIME. `benchctl backup list` shows them all.",
      UtcText(chosen->made), chosen->index.last_job.value_or(0), UtcText(fuller->made),
      fuller->index.last_job.value_or(0));
}

}  // namespace bench
