#pragma once

#include "proto/services.pb.h"
#include "report/html/case_table.h"
#include "report/stacks.h"

namespace bench {

struct JobFacts {
  const v1::Report& report;
  std::vector<v1::Pair> pairs;
  std::string log;             // All of it, or for a served page its end.
  ReadArtifact read_artifact;  // For the stacks of its explanations.

  // Only a served page has these.
  v1::JobStatus status;
  std::string note;
  std::string repository;
  CaseFilter filter;
};

// A served page of a job that has not ended keeps itself current.
std::string JobPage(const JobFacts& facts, Links links);

}  // namespace bench
