#pragma once

#include "proto/report.pb.h"
#include "report/html/page.h"
#include "report/stacks.h"

namespace bench {

struct JobFacts {
  const v1::Report& report;
  std::vector<v1::Pair> pairs;
  std::string log;             // All of it, or for a served page its end.
  ReadArtifact read_artifact;  // For the stacks of its explanations.
};

// A served page of a job that has not ended keeps itself current.
std::string JobPage(const JobFacts& facts, Links links);

}  // namespace bench
