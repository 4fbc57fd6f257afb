#include "agent/measure/store_prefix.h"

#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr const char* kNotes = "store-prefixes";

}  // namespace

absl::StatusOr<std::unique_ptr<StorePrefix>> StorePrefix::Claim(const JobContext& job,
                                                                const Cache& cache,
                                                                const JobStore& store,
                                                                const Harness& cleaner) {
  std::vector<std::string> noted = Split(cache.Recall(kNotes, store.Key()), '\n');
  noted.push_back("delta-bench-" + RandomKey().substr(0, 16));
  RETURN_IF_ERROR(cache.Note(kNotes, store.Key(), Join(noted, "\n")));
  std::unique_ptr<StorePrefix> prefix(new StorePrefix(job, cache, store, cleaner));
  prefix->noted_ = std::move(noted);
  return prefix;
}

StorePrefix::~StorePrefix() {
  job_.journal.SetProgress("cleaning the store", "");
  // The newest first. If that fails, the store is out of reach, and all stay for the next job.
  for (; !noted_.empty(); noted_.pop_back()) {
    const absl::Status cleaned = cleaner_.Clean(store_, noted_.back());
    if (cleaned.ok()) continue;
    job_.journal.Log("agent", Printable(Message(cleaned)));
    job_.journal.Record(
        [&](v1::Event& event) { event.set_left_in_store(store_.Url(noted_.back())); });
    break;
  }
  cache_.Note(kNotes, store_.Key(), Join(noted_, "\n")).IgnoreError();
}

}  // namespace bench
