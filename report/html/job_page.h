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
  std::map<std::string, int64_t> bisections;  // By case: the latest that searched its sides.
  std::vector<int64_t> sweep;                 // The jobs of the sweep that it is one of.
};

// A served page keeps itself current, until the job and its explanations have ended.
std::string JobPage(const JobFacts& facts, Links links);

}  // namespace bench
