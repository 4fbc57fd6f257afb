#pragma once

#include "base/routine.h"
#include "controller/history/bisector.h"
#include "proto/services.pb.h"

namespace bench {

// The secrets of jobs, on their way from a client to a runner. They are only ever in memory. Any
// thread may call it.
class HeldSecrets {
 public:
  HeldSecrets(Store& store, Queue& queue, const Bisector& bisector);

  absl::Status Put(const v1::Secrets& secrets, absl::Time now);
  absl::StatusOr<v1::Secrets> Of(const v1::JobSpec& spec);
  // A submission that came again has got the job of the first, whose secrets have the name `first`.
  absl::Status Rejoin(const std::string& first, const std::string& again);

 private:
  struct Held {
    v1::Secrets secrets;
    absl::Time since;
  };

  absl::StatusOr<std::set<std::string>> NamesInUse(absl::Time now) const;
  // Forgets those that no open job or bisection names, unless their job may still be coming.
  absl::Status Sweep(absl::Time now);

  Store& store_;
  Queue& queue_;
  const Bisector& bisector_;
  std::mutex mutex_;
  std::map<std::string, Held> held_;
  Routine sweeping_;
};

}  // namespace bench
