#include "controller/store/attempt_events.h"

namespace bench {
namespace {

std::vector<v1::Event> NextEvents(Tables& tables, const Job& job, int64_t& done) {
  std::vector<v1::Event> events;
  // A job that waits for another attempt has left the last one behind.
  if (job.state == v1::QUEUED || done >= job.last_sequence) return events;
  if (done == 0) tables.CheckEventCount(job);
  for (StoredEvent& stored :
       tables.EventsAfter(job.id, Tables::Events::kResults, job.attempt, done)) {
    if (stored.attempt == job.attempt)
      done = events.emplace_back(std::move(stored.event)).sequence();
  }
  return events;
}

}  // namespace

EventSource AttemptEvents(Store& store, const Job& job, absl::Status& outcome) {
  return [&store, &outcome, job, done = int64_t{0}]() mutable {
    auto events = store.Get([&](Tables& tables) { return NextEvents(tables, job, done); });
    outcome.Update(events.status());
    return std::move(events).value_or(std::vector<v1::Event>());
  };
}

}  // namespace bench
