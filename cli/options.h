// The flags of benchctl, with their variables and defaults. Commands list the ones they take.
#pragma once

#include "flags/measuring.h"

namespace bench::options {

using enum Option::Kind;

// Accepted before or after any command.
inline const Option kConfig{"--config", "FILE",
                            "Use the shared controller that this\noperator.yaml names", "",
                            "DELTA_BENCH_CONFIG"};
inline const Option kProject{"--project", "NAME|FILE",
                             "The project to measure, or its profile file", "delta-rs",
                             "DELTA_BENCH_PROJECT"};
inline const Option kFixturesDir{"--fixtures-dir", "DIR", "Where `data` puts fixtures", "fixtures",
                                 "DELTA_BENCH_FIXTURES"};
inline const Option kResultsDir{"--results-dir", "DIR", "Where result files go", "results",
                                "DELTA_BENCH_RESULTS"};
inline const Option kLabel{"--label", "LABEL", "The subfolder for `run`'s result file", "local",
                           "DELTA_BENCH_LABEL"};
inline const Option kGitSha{"--git-sha", "SHA", "The commit to record in `run`'s result file"};
inline const Option kStorageBackend{"--storage-backend", "NAME",
                                    "Where the tables are: local, s3, gcs or azure", "local",
                                    "DELTA_BENCH_STORAGE_BACKEND"};
inline const Option kStorageOption{.names = "--storage-option",
                                   .value_name = "KEY=VALUE",
                                   .help =
                                       "Such as table_root=s3://BUCKET/FOLDER. Also the\nlines of "
                                       "BENCH_STORAGE_OPTIONS, for secrets",
                                   .kind = kRepeated};
inline const Option kStorageLatency{"--storage-latency", "TIME",
                                    "Delay each timed request to the store by this.\nWithout a "
                                    "backend, one is started for the job"};
inline const Option kStorageBandwidth{"--storage-bandwidth", "MB/s",
                                      "Limit the timed traffic to the store to this"};

// What to measure.
inline const Option kBase{.names = "BASE",
                          .help =
                              "The version to compare against: a branch, tag,\ncommit, pr:N, "
                              "pypi:VERSION, crate:VERSION\nor wheel:PATH",
                          .kind = kRequired};
inline const Option kCandidate{
    .names = "CANDIDATE",
    .help = "The version to judge, in the same forms, or .\nfor the working tree at --repo",
    .kind = kRequired};
inline const Option kRef{
    "REF", "",
    "The version to use. Default: the working copy\nof --checkout, or else the default branch", "",
    "DELTA_RS_BRANCH"};
inline const Option kSuiteArgument{"SUITE", "", "The suite of cases to take, or all", "all"};
inline const Option kSuite{"--suite,--target", "NAME", "The same as SUITE", "all"};
inline const Option kCase{.names = "--case",
                          .value_name = "GLOB",
                          .help = "Only these cases; may be repeated",
                          .kind = kRepeated};
inline const Option kRepo{"--repo", "URL|PATH", "Use this repository instead of the project's", "",
                          "DELTA_RS_REPO_URL"};
inline const Option kCheckout{"--checkout", "DIR", "A working copy to use if there is no --repo",
                              "", "DELTA_RS_DIR"};

// How to run.
inline const Option kNoSandbox{.names = "--no-sandbox",
                               .help = "Run the code under test with your own rights",
                               .kind = kSwitch};
inline const Option kForce{.names = "--force", .help = "Write the fixtures again", .kind = kSwitch};
inline const Option kAffected{.names = "--affected",
                              .help =
                                  "Measure nothing if the change touches no\nfile that the build "
                                  "reads. Otherwise start\nwith the cases that it bears on",
                              .kind = kSwitch};
inline const Option kDetach{
    .names = "--detach", .help = "Print the job's number, and don't wait", .kind = kSwitch};

inline const Option kRemoteRunner{"--remote-runner", "NAME", "Run on this runner only"};
inline const Option kRemoteRoot{"--remote-root", "DIR", "Ignored. Old scripts may still pass it"};
inline const Option kSubmissionKey{
    "--key", "TEXT",
    "Makes the command safe to repeat: a second one\nwith the same TEXT gets the first one's job"};
inline const Option kBackground{
    .names = "--background",
    .help = "Wait in the queue behind all jobs that were\nsubmitted without this flag",
    .kind = kSwitch};

// An installation. Those in lower case are keys of operator.yaml.
inline const Option kName{
    .names = "NAME", .help = "Its name, of letters, digits, '.', '-' and '_'", .kind = kRequired};
inline const Option kAdvertise{"--advertise", "HOST:PORT",
                               "Where other machines reach the controller"};
inline const Option kLifetime{"--lifetime", "TIME",
                              "How long a certificate is valid. It renews\nitself halfway through",
                              "2160h"};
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
    .names = "--ci",
    .help =
        "Exit 0 only if every case is cleared, 1 if one\nhas regressed, and 3 if one is still open",
    .kind = kSwitch};
inline const Option kMaxRegressions{"--max-allowed-regressions", "N",
                                    "How many regressions --ci lets pass", "0"};
inline const Option kMaxUnsettled{"--max-unsettled", "N", "How many open cases --ci lets pass",
                                  "0"};
inline const Option kSkipDamaged{.names = "--skip-damaged",
                                 .help = "Exit 0 even if damage has left something out",
                                 .kind = kSwitch};
inline const Option kAllCases{.names = "--all-cases",
                              .help = "Give every case a row, also the cleared ones",
                              .kind = kSwitch};
inline const Option kWriteResults{
    .names = "--write-results",
    .help = "Also write a result file for each side;\nimplied by --results-dir",
    .kind = kSwitch};

}  // namespace bench::options
