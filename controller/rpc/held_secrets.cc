#include "controller/rpc/held_secrets.h"

#include <absl/time/clock.h>

#include "controller/jobs/submission_check.h"

namespace bench {
namespace {

// The first fetch of a large repository comes between the secrets and their job.
constexpr absl::Duration kTimeToSubmit = absl::Hours(1);
constexpr double kSecondsBetweenSweeps = 60;

}  // namespace

HeldSecrets::HeldSecrets(Store& store, Queue& queue, const Bisector& bisector)
    : store_(store),
      queue_(queue),
      bisector_(bisector),
      sweeping_("forgetting the secrets of ended jobs", kSecondsBetweenSweeps,
                [this](const Cancelled& /*is_over*/) { return Sweep(absl::Now()); }) {}

absl::Status HeldSecrets::Put(const v1::Secrets& secrets, absl::Time now) {
  RETURN_IF_ERROR(CheckKey("name of the secrets", secrets.name()));
  if (secrets.ByteSizeLong() > kMiB)
    return BadInput("the variables exceed the limit of 1 MiB in all. Keep data in files.");
  const std::lock_guard lock(mutex_);
  held_[secrets.name()] = {secrets, now};
  return absl::OkStatus();
}

absl::StatusOr<v1::Secrets> HeldSecrets::Of(const v1::JobSpec& spec) {
  const std::lock_guard lock(mutex_);
  const auto found = held_.find(spec.settings().storage_credentials());
  if (found == held_.end()) return absl::NotFoundError("the job's secrets are not here.");
  return found->second.secrets;
}

absl::Status HeldSecrets::Rejoin(const std::string& first, const std::string& again) {
  const std::lock_guard lock(mutex_);
  if (!held_.contains(again)) return absl::OkStatus();
  Held given = held_[again];
  given.secrets.set_name(first);
  const v1::Secrets& own = held_.try_emplace(first, given).first->second.secrets;
  if (std::ranges::equal(own.env(), given.secrets.env()) &&
      std::ranges::equal(own.base_env(), given.secrets.base_env()) &&
      std::ranges::equal(own.candidate_env(), given.secrets.candidate_env()))
    return absl::OkStatus();
  return absl::AlreadyExistsError(
      "that key belongs to a job with other values of its variables. Use another key.");
}

absl::StatusOr<std::set<std::string>> HeldSecrets::NamesInUse(absl::Time now) const {
  std::set<std::string> names;
  ASSIGN_OR_RETURN(const std::vector<Bisector::Bisection> bisections, bisector_.Open());
  for (const Bisector::Bisection& bisection : bisections)
    names.insert(bisection.submission().settings().storage_credentials());
  ASSIGN_OR_RETURN(const v1::QueueListing open, queue_.List(now, SIZE_MAX));
  for (const v1::JobStatus& status : open.jobs()) {
    ASSIGN_OR_RETURN(const v1::JobSpec spec,
                     store_.Get([&](Tables& tables) { return tables.Spec(status.job()); }));
    names.insert(spec.settings().storage_credentials());
  }
  return names;
}

absl::Status HeldSecrets::Sweep(absl::Time now) {
  const auto is_old = [&](const auto& named) { return now - named.second.since > kTimeToSubmit; };
  if (const std::lock_guard lock(mutex_); std::ranges::none_of(held_, is_old))
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::set<std::string> in_use, NamesInUse(now));
  const std::lock_guard lock(mutex_);
  std::erase_if(held_, [&](auto& named) { return is_old(named) && !in_use.contains(named.first); });
  return absl::OkStatus();
}

}  // namespace bench
