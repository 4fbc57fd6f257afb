// delta-rs-benchmarking's result files, in schema v1 (docs/migrating.md).
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/unpaired.h"
#include "base/files.h"
#include "proto/archive.pb.h"

namespace bench {

struct ResultFile {
  // Errors name the file and the field.
  static absl::StatusOr<ResultFile> Read(const fs::path& file);
  static absl::StatusOr<ResultFile> Parse(const std::string& text);

  v1::archive::ImportedRun AsImport(const std::string& project) &&;

  std::map<std::string, std::string> context;  // The fields that are text or numbers.
  std::map<std::string, UnpairedCase> cases;
  size_t rejected_samples = 0;  // With a time of zero or less.
};

// One side of a finished job.
struct ResultSource {
  const v1::Report& report;
  const std::vector<v1::Pair>& pairs;
  bool of_candidate;
  std::string label;
  std::string git_sha;
};
std::string ResultFileText(const ResultSource& source);

// Two result files, judged by the fastest sample. Refuses files of different workloads.
absl::StatusOr<v1::Report> CompareResultFiles(const fs::path& base_file,
                                              const fs::path& candidate_file, double threshold);

}  // namespace bench
