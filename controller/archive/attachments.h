#pragma once

#include <string>

#include "base/files.h"
#include "base/status.h"
#include "controller/store/store.h"

namespace bench::archive {

// The files of jobs: those that people attach, and the stacks that runners send. Each is untrusted,
// and lies in its job's folder under its SHA-256. Any thread may call it.
class Attachments {
 public:
  static constexpr size_t kMostBytesOfJob = 64 * kMiB;
  static constexpr size_t kMostFilesOfJob = 64;

  Attachments(Store& store, fs::path folder) : store_(store), folder_(std::move(folder)) {}

  // Of stacks. A signed event has their digest.
  absl::Status Put(int64_t job, const std::string& data) const;
  // A repeat changes nothing. Another file of that name is bad input.
  absl::Status Attach(int64_t job, const std::string& name, const std::string& data) const;
  // NotFound if it is lost, and bad input if its job was deleted.
  absl::StatusOr<std::string> Get(int64_t job, const std::string& digest) const;
  // Removes those of deleted jobs, and of the jobs that explained them.
  absl::Status Tidy() const;

  // The jobs and digests of all files, also of attached ones that are lost.
  absl::StatusOr<std::set<std::pair<int64_t, std::string>>> All() const;
  fs::path PathOf(int64_t job, const std::string& digest) const {
    return folder_ / std::to_string(job) / digest;
  }

 private:
  Store& store_;
  fs::path folder_;
};

}  // namespace bench::archive
