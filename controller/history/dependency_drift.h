// Both sides of a comparison share their dependencies, so what a new one costs is in none. The
// watcher compares a commit's old and new ones by themselves (docs/history.md).
#pragma once

#include "controller/history/own_jobs.h"
#include "proto/history.pb.h"

namespace bench {

// After a job that followed a commit, and before `watch` has moved on. If the job's base had other
// dependencies than it had as a candidate, a comparison of the two becomes due.
absl::Status NoteDependencies(const OwnJobs& jobs, const v1::Report& report,
                              const Cancelled& cancelled, v1::history::Watch& watch);

// Turns a job of the commit against itself into that comparison.
absl::Status PinDependencies(const OwnJobs& jobs,
                             const v1::history::Watch::DependencyChange& change,
                             const Cancelled& cancelled, v1::JobSpec& spec);

// What that comparison has found.
std::vector<v1::history::Change> ChangesWithDependencies(const v1::Report& report);

}  // namespace bench
