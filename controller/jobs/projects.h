#pragma once

#include "controller/jobs/profile.h"

namespace bench {

// The profiles that submissions may name. Each is read anew for each, so an edit needs no restart.
class Projects {
 public:
  // The shipped ones by name, any file, and any repository: the user is the operator.
  static Projects ForOwnUser();
  // Only these, by the names in them. Refuses a file that is broken, and two of one name.
  static absl::StatusOr<Projects> Shared(const std::vector<fs::path>& files);
  // Those that have a repository.
  static std::vector<fs::path> ShippedFiles();

  bool is_shared() const { return is_shared_; }
  absl::StatusOr<Profile> Load(const v1::ProjectChoice& choice) const;

 private:
  bool is_shared_ = false;
  std::map<std::string, fs::path> files_;  // By name, in lower case.
};

}  // namespace bench
