// What users are told of the queue and the fleet.
#pragma once

#include "controller/queue/board.h"
#include "controller/queue/policy.h"

namespace bench {

// Jobs further back get no place or expected start, which keeps the cost of a look constant.
inline constexpr size_t kListedWaitingJobs = 200;

// Without what only a waiting job has.
v1::JobStatus Describe(const Board& board, const Job& job);
void AddSettledCases(const Board& board, const Job& job, v1::JobStatus& status);
v1::RunnerStatus DescribeRunner(const Board& board, const std::string& name,
                                const QueuePolicy& policy, absl::Time now);

// Plays the queue forward on the runners that take jobs now, with past durations.
v1::QueueListing Forecast(const Board& board, const QueuePolicy& policy, absl::Time now,
                          size_t most_waiting = kListedWaitingJobs);

// Whether no job runs or waits, but for those that none of the idle runners can take.
bool IsIdle(const Board& board, const QueuePolicy& policy, absl::Time now);

}  // namespace bench
