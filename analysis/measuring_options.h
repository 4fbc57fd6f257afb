// How much a job measures. benchctl and the GitHub bot share these, so that their jobs are alike.
#pragma once

#include "base/command_line.h"
#include "proto/job.pb.h"

namespace bench {
namespace options {

inline const Option kScale{"--scale", "SCALE", "sf1, sf10 or sf100", "sf1"};
inline const Option kSeed{"--seed", "N", "Of the fixtures", "42"};
inline const Option kMaxPairs{"--max-pairs", "N", "For each case", "40"};
inline const Option kBudget{"--budget", "TIME", "Of measuring, at most", "45m"};
inline const Option kWarmup{"--warmup", "N", "Steps of each process that don't count", "1"};
inline const Option kIterations{"--iterations,--iters", "N", "Timed steps of each case", "5"};
inline const Option kTimeout{"--timeout", "TIME",
                             "For one fetch, build or answer. Default: 2h; for\nan answer, 2m, or "
                             "a sixth of --budget, from 15s up",
                             "", "BENCH_TIMEOUT_SECONDS"};
inline const Option kRetryAttempts{"--retry-attempts", "N", "Of a fetch, in all", "2",
                                   "BENCH_RETRY_ATTEMPTS"};
inline const Option kRetryDelay{"--retry-delay", "TIME", "Between them", "5s",
                                "BENCH_RETRY_DELAY_SECONDS"};
inline const Option kNoiseThreshold{"--noise-threshold", "SHARE",
                                    "Smaller changes count as the same", "0.05",
                                    "BENCH_NOISE_THRESHOLD"};

}  // namespace options

// The settings that these options decide.
absl::StatusOr<v1::Settings> ReadMeasuring(const Arguments& arguments);

}  // namespace bench
