#include "controller/github/inbox.h"

namespace bench::github {

absl::Status Inbox::Store(Change change) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Batch> batch = next_;
  batch->changes.push_back(std::move(change));
  stored_.wait(lock, [&] { return batch->outcome || !is_storing_; });
  if (batch->outcome) return *batch->outcome;

  is_storing_ = true;
  next_ = std::make_shared<Batch>();
  lock.unlock();
  absl::Status outcome = context_.Transact([&](GithubRecords& records) {
    for (const Change& each : batch->changes) each(records);
  });
  lock.lock();
  batch->outcome = outcome;
  is_storing_ = false;
  stored_.notify_all();
  return outcome;
}

}  // namespace bench::github
