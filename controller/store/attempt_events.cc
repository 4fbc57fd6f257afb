#include "controller/store/attempt_events.h"

namespace bench {
namespace {

std::vector<v1::Event> NextEvents(Tables& tables, const Job& job, size_t& index, int64_t& done) {
  std::vector<v1::Event> events;
  for (; index < job.parts.size(); ++index, done = 0) {
    const Part& part = job.parts[index];
    // A part that waits for another attempt has left the last one behind.
    if (part.state == v1::QUEUED || done >= part.last_sequence) continue;
    if (done == 0) tables.CheckEventCount(job);
    for (StoredEvent& stored :
         tables.EventsAfter(job.id, Tables::Events::kResults, part.attempt, done)) {
      if (stored.attempt == part.attempt)
        done = events.emplace_back(std::move(stored.event)).sequence();
    }
    if (!events.empty()) break;
  }
  return events;
}

}  // namespace

EventSource AttemptEvents(Store& store, const Job& job, absl::Status& outcome) {
  return [&store, &outcome, job, index = size_t{0}, done = int64_t{0}]() mutable {
    auto events = store.Get([&](Tables& tables) { return NextEvents(tables, job, index, done); });
    outcome.Update(events.status());
    return std::move(events).value_or(std::vector<v1::Event>());
  };
}

}  // namespace bench
