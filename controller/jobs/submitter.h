#pragma once

#include <mutex>

#include "controller/jobs/mirror.h"
#include "controller/jobs/profile.h"
#include "controller/store/store.h"

namespace bench {

// Turns what a user asked for into a job in which nothing can move any more.
class Submitter {
 public:
  Submitter(Store& store, fs::path mirrors, fs::path shipped_profiles)
      : store_(store),
        mirrors_(std::move(mirrors)),
        shipped_profiles_(std::move(shipped_profiles)) {}

  absl::StatusOr<Profile> LoadProfile(const v1::ProjectChoice& choice) const;
  absl::StatusOr<v1::JobSpec> Pin(const v1::Submission& submission, const Cancelled& cancelled);
  fs::path MirrorFolder(const v1::JobSpec& spec) const { return mirrors_ / spec.scope(); }

 private:
  absl::StatusOr<v1::Side> PinSide(const std::string& ref, const Profile& profile, Mirror& mirror,
                                   const v1::Settings& settings, const Cancelled& cancelled);

  Store& store_;
  fs::path mirrors_;
  fs::path shipped_profiles_;
  std::mutex mirror_mutex_;
};

}  // namespace bench
