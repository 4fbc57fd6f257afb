#include "agent/work_ahead.h"

#include "base/digest.h"

namespace bench {

void WorkAhead::Follow(const v1::RunnerOrder& order, const RunnerSetup& setup) {
  if (running_ && running_->WaitForEnd({})) {
    done_.insert(running_key_);
    Stop();
  }
  if (order.ahead().empty()) return Stop();
  std::set<std::string> wanted;
  for (const v1::JobSpec& spec : order.ahead()) {
    const std::string& key = *wanted.insert(ContentKey({spec.SerializeAsString()})).first;
    if (running_ || done_.contains(key)) continue;
    v1::RunnerOrder own;
    *own.mutable_spec() = spec;
    running_key_ = key;
    running_.emplace(controller_, std::move(own), setup);
  }
  std::erase_if(done_, [&](const std::string& key) { return !wanted.contains(key); });
}

}  // namespace bench
