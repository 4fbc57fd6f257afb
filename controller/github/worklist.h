#pragma once

#include <cmath>
#include <set>

#include "base/log.h"
#include "controller/github/context.h"

namespace bench::github {

// Works through the open records of one kind, in the order of their comments. One that fails is
// tried again later and later, and holds up only those of its own pull request.
template <typename Record>
class Worklist {
 public:
  // `handle` closes the record when it is done with it. It must be safe to repeat.
  Worklist(const Context& context, std::function<absl::Status(const Record&)> handle)
      : context_(context), handle_(std::move(handle)) {}

  void Round() {
    std::set<int64_t> held_up;
    std::vector<Record> page;
    for (int64_t after = 0;; after = page.back().id()) {
      const absl::Status read = context_.Transact(
          [&](GithubRecords& records) { page = records.OpenAfter<Record>(after); });
      if (!read.ok() || page.empty()) return;
      for (const Record& open : page) {
        if (context_.is_stopping() || (kNeedsApi && context_.repository.IsKeepingQuiet())) return;
        if (!held_up.contains(open.pull()) && !Try(open) && kKeepsOrder)
          held_up.insert(open.pull());
      }
    }
  }

 private:
  static constexpr bool kNeedsApi =
      !std::is_same_v<Record, record::Order> && !std::is_same_v<Record, QueueCommand>;
  static constexpr bool kKeepsOrder = !std::is_same_v<Record, record::Run>;
  // An outage is waited out. A refusal is given up after about two days of tries.
  static constexpr int kMaxRefusals = 60;

  struct RetryState {
    std::string record;
    int failures = 0;
    int refusals = 0;
    double seconds = 0;
    Stopwatch since;
    std::string message;
  };

  bool Try(const Record& open) {
    RetryState& retry = retries_[open.id()];
    // One that has changed, as by a new command, starts afresh.
    if (retry.record != open.SerializeAsString()) retry = {.record = open.SerializeAsString()};
    if (retry.since.Seconds() < retry.seconds) return false;
    const absl::Status outcome = Contained([&] { return handle_(open); });
    if (outcome.ok() || absl::IsCancelled(outcome)) {
      retries_.erase(open.id());
      return outcome.ok();
    }
    const bool is_outage = absl::IsUnavailable(outcome);
    retry.seconds = std::min(std::ldexp(1, retry.failures++), is_outage ? 30.0 : 3600.0);
    retry.since = {};
    if (std::exchange(retry.message, Message(outcome)) != Message(outcome))
      Note(open, "has to wait: " + Message(outcome));
    if (!is_outage && ++retry.refusals >= kMaxRefusals) GiveUp(open);
    return false;
  }

  void GiveUp(const Record& open) {
    const absl::Status closed = context_.Transact([&](GithubRecords& records) {
      if (records.Find<Record>(open.id()).value_or(open).SerializeAsString() ==
          open.SerializeAsString())
        records.Put(open, State::kClosed);
    });
    if (closed.ok()) Note(open, "is given up");
    retries_.erase(open.id());
  }

  static void Note(const Record& open, const std::string& news) {
    Log("pull request {}: {} {} {}", open.pull(), Lowercase(Record::descriptor()->name()),
        open.id(), news);
  }

  const Context& context_;
  std::function<absl::Status(const Record&)> handle_;
  std::map<int64_t, RetryState> retries_;
};

}  // namespace bench::github
