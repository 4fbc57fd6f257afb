#pragma once

#include <condition_variable>

#include "controller/github/context.h"

namespace bench::github {

// Stores what deliveries bring. Those that arrive together share a transaction, so a burst is not
// held to one for each flush of the disk.
class Inbox {
 public:
  using Change = std::function<void(GithubRecords&)>;

  explicit Inbox(const Context& context) : context_(context) {}
  // It is on disk on return. Any thread may call it.
  absl::Status Store(Change change);

 private:
  struct Batch {
    std::vector<Change> changes;
    std::optional<absl::Status> outcome;
  };

  const Context& context_;
  std::mutex mutex_;
  std::condition_variable stored_;
  std::shared_ptr<Batch> next_ = std::make_shared<Batch>();
  bool is_storing_ = false;
};

}  // namespace bench::github
