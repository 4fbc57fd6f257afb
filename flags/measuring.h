// How much a job measures. benchctl and the GitHub bot share these, so that their jobs are alike.
#pragma once

#include "flags/command_line.h"
#include "proto/job.pb.h"

namespace bench {
namespace options {

inline const Option kScale{"--scale", "SCALE", "The size of the test tables: sf1, sf10 or sf100",
                           "sf1"};
inline const Option kSeed{"--seed", "N", "The random seed of the test tables", "42"};
inline const Option kMaxPairs{"--max-pairs", "N",
                              "Measure each case at most this many times\non each side", "100"};
inline const Option kBudget{"--budget", "TIME", "Stop measuring after this long", "45m"};
inline const Option kRunners{"--runners", "N",
                             "Spread the cases over as many as N idle\nrunners of one type", "1"};
inline const Option kWarmup{"--warmup", "N",
                            "How many steps each process takes before\nits timings count", "1"};
inline const Option kIterations{"--iterations,--iters", "N", "How many times to time each case",
                                "5"};
inline const Option kTimeout{"--timeout", "TIME",
                             "Give up on a download, a build or one step of a\n"
                             "case after this long. By default a download or a\n"
                             "build gets 2h, and a step gets 2m",
                             "", "BENCH_TIMEOUT_SECONDS"};
inline const Option kRetryAttempts{"--retry-attempts", "N", "Try a download this many times in all",
                                   "2", "BENCH_RETRY_ATTEMPTS"};
inline const Option kRetryDelay{"--retry-delay", "TIME", "Wait this long before trying it again",
                                "5s", "BENCH_RETRY_DELAY_SECONDS"};
inline const Option kNoiseThreshold{"--noise-threshold", "SHARE",
                                    "Smaller changes count as the same", "0.05",
                                    "BENCH_NOISE_THRESHOLD"};
inline const Option kMargin{
    "--margin", "SHARE",
    "The slowdown or growth that a pass rules out.\nDefault: twice --noise-threshold, so 10%"};

}  // namespace options

// "0.05" or "5%", from 0 to below `limit`.
absl::StatusOr<double> ReadShare(const Arguments& arguments, const Option& option, double limit);

// The settings that these options decide.
absl::StatusOr<v1::Settings> ReadMeasuring(const Arguments& arguments);

}  // namespace bench
