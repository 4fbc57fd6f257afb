#include "controller/queue/roster.h"

namespace bench {

absl::StatusOr<FleetView> ViewFleet(Queue& queue, const Authority* authority, absl::Time now) {
  if (authority == nullptr) return queue.Fleet({}, now);
  ASSIGN_OR_RETURN(FleetView view, queue.Fleet(authority->Names(Role::kRunner), now));
  const std::string prefix = Queue::Holder(Role::kRunner, "");
  for (const auto& [holder, unused] : view.revocations) {
    if (!holder.starts_with(prefix)) continue;
    // A name that is still in the list has been given out again.
    const auto [entry, is_gone] = view.runners.try_emplace(holder.substr(prefix.size()));
    if (!is_gone) continue;
    entry->second.set_name(entry->first);
    entry->second.set_state(v1::RunnerStatus::REVOKED);
  }
  return view;
}

}  // namespace bench
