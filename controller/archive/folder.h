// The archive's folder. Whatever is a dataset's has the dataset's id in its name, and nothing else
// there is ever changed.
#pragma once

#include <array>
#include <mutex>
#include <set>

#include "base/files.h"
#include "base/unique_fd.h"
#include "controller/store/archive_tables.h"

namespace bench::archive {

// What the database lists. While someone holds it, none of its files is removed.
struct Manifest {
  static Manifest Read(Tables& tables);

  // These two are from the folder.
  std::set<std::string> Paths() const;
  std::string PathOf(const stored::Part& part, const stored::File& file) const;
  std::string Staging() const { return "staging-" + dataset; }
  std::string Spill() const { return "spill-" + dataset; }

  std::string dataset;
  int64_t generation = 0;
  std::vector<stored::Part> parts;
  bool has_all_parts = true;  // False if the row of one is damaged.
};

const stored::File& FileOf(const stored::Part& part, std::string_view kind);
int64_t BytesOf(const stored::Part& part);

// What dataset.json says.
struct Marker {
  std::string dataset;
  int64_t generation = 0;
};

class Folder {
 public:
  explicit Folder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }
  // A name of the folder, for SQL, that has no character which DuckDB takes for a pattern. It stays
  // the same, and leads to the folder that was there at the latest call.
  absl::StatusOr<std::string> Alias();

  absl::StatusOr<std::optional<Marker>> ReadMarker() const;
  // Refuses another dataset's folder, and one that is newer than the database.
  absl::Status CheckIdentity(const std::optional<Marker>& marker, const Manifest& manifest) const;
  absl::Status WriteMarker(const Manifest& manifest) const;

  // Hashes the file, unless it is known not to have been touched since it last was.
  absl::Status CheckQuickly(const std::string& name, const stored::File& file);
  // CheckQuickly repeats what this has found, until the file is touched.
  absl::Status CheckFully(const std::string& name, const stored::File& file);

  // Flushes `staged`, and moves it to `name`, which must be free. Sets the file's size and digests.
  absl::Status Place(const fs::path& staged, const std::string& name, stored::File& file) const;
  // Puts a copy of `sound` in the place of a lost file.
  absl::Status PutBack(const fs::path& sound, const std::string& name) const;
  // The dataset's Parquet files other than `needed`.
  std::vector<fs::path> FilesBut(const Manifest& manifest,
                                 const std::set<std::string>& needed) const;
  // Removes those, and the dataset's staging folder.
  absl::Status RemoveAllBut(const Manifest& manifest, const std::set<std::string>& needed) const;

 private:
  fs::path path_;
  std::mutex mutex_;
  UniqueFd alias_;
  std::map<std::string, std::pair<std::string, absl::Status>> checked_;  // With the stamp then.
};

}  // namespace bench::archive
