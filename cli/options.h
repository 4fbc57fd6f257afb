// The flags of benchctl, with their variables and defaults. Commands list the ones they take.
#pragma once

#include "analysis/measuring_options.h"

namespace bench::options {

using enum Option::Kind;

// Accepted before or after any command.
inline const Option kConfig{"--config", "FILE", "An operator.yaml, to use its controller", "",
                            "DELTA_BENCH_CONFIG"};
inline const Option kProject{"--project", "NAME|FILE", "The project profile", "delta-rs",
                             "DELTA_BENCH_PROJECT"};
inline const Option kFixturesDir{"--fixtures-dir", "DIR", "Where `data` puts fixtures", "fixtures",
                                 "DELTA_BENCH_FIXTURES"};
inline const Option kResultsDir{"--results-dir", "DIR", "Where result files go", "results",
                                "DELTA_BENCH_RESULTS"};
inline const Option kLabel{"--label", "LABEL", "The folder of `run`'s result file", "local",
                           "DELTA_BENCH_LABEL"};
inline const Option kGitSha{"--git-sha", "SHA", "The commit to record in `run`'s result file"};
inline const Option kStorageBackend{"--storage-backend", "NAME", "local, s3, gcs or azure", "local",
                                    "DELTA_BENCH_STORAGE_BACKEND"};
inline const Option kStorageOption{.names = "--storage-option",
                                   .value_name = "KEY=VALUE",
                                   .help =
                                       "Such as table_root=s3://BUCKET/FOLDER. Also the\nlines of "
                                       "BENCH_STORAGE_OPTIONS, for secrets",
                                   .kind = kRepeated};
inline const Option kStorageLatency{"--storage-latency", "TIME", "Added to each timed request"};
inline const Option kStorageBandwidth{"--storage-bandwidth", "MB/s", "Of all timed requests"};

// What to measure.
inline const Option kBase{
    .names = "BASE", .help = "A branch, tag, commit, pr:N or release", .kind = kRequired};
inline const Option kCandidate{.names = "CANDIDATE",
                               .help = "The same, or . for the working tree at --repo",
                               .kind = kRequired};
inline const Option kRef{"REF", "", "Default: the checkout, else the default branch", "",
                         "DELTA_RS_BRANCH"};
inline const Option kSuiteArgument{"SUITE", "", "One suite, or all", "all"};
inline const Option kSuite{"--suite,--target", "NAME", "One suite, or all", "all"};
inline const Option kCase{.names = "--case",
                          .value_name = "GLOB",
                          .help = "Only these cases; may be repeated",
                          .kind = kRepeated};
inline const Option kRepo{"--repo", "URL|PATH", "In place of the profile's repository", "",
                          "DELTA_RS_REPO_URL"};
inline const Option kCheckout{"--checkout", "DIR", "A working copy to use if there is no --repo",
                              "", "DELTA_RS_DIR"};

// How to run.
inline const Option kNoSandbox{.names = "--no-sandbox",
                               .help = "Run the code under test with your own rights",
                               .kind = kSwitch};
inline const Option kForce{.names = "--force", .help = "Write the fixtures again", .kind = kSwitch};
inline const Option kDetach{
    .names = "--detach", .help = "Print the job's number, and don't wait", .kind = kSwitch};

inline const Option kRemoteRunner{"--remote-runner", "NAME", "Run on this runner only"};
inline const Option kRemoteRoot{"--remote-root", "DIR", "Not needed, and ignored"};
inline const Option kSubmissionKey{"--key", "TEXT",
                                   "A repeat with this key gets the first one's job"};
inline const Option kBackground{
    .names = "--background", .help = "Let people's jobs go first", .kind = kSwitch};

// An installation. Those in lower case are keys of operator.yaml.
inline const Option kName{
    .names = "NAME", .help = "Letters, digits, '.', '-' and '_'", .kind = kRequired};
inline const Option kAdvertise{"--advertise", "HOST:PORT",
                               "Where other machines reach the controller"};
inline const Option kLifetime{"--lifetime", "TIME", "Of a certificate; renewed halfway", "2160h"};
inline const Option kAuthority{.names = "authority"};
inline const Option kReconnectFor{
    .names = "reconnect_for", .fallback = "30m", .variable = "DELTA_BENCH_RECONNECT_FOR"};

// Verdicts and output.
inline const Option kJob{.names = "JOB", .help = "A job's number", .kind = kRequired};
inline const Option kFormat{"--format", "FORMAT", "text, markdown or json", "text"};
inline const Option kTableFormat{"--format", "FORMAT", "text, markdown, json or csv", "text"};
inline const Option kIncludeMetrics{
    .names = "--include-metrics", .help = "Also show metrics that did not change", .kind = kSwitch};
inline const Option kCi{
    .names = "--ci", .help = "Exit 1 on regressions, 3 if nothing settled", .kind = kSwitch};
inline const Option kMaxRegressions{"--max-allowed-regressions", "N", "With --ci", "0"};
inline const Option kWriteResults{
    .names = "--write-results",
    .help = "Also write a result file for each side;\nimplied by --results-dir",
    .kind = kSwitch};

}  // namespace bench::options
