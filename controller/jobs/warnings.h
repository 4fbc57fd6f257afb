// What may have spoiled a comparison, each with its remedy.
#pragma once

#include <string>
#include <vector>

#include "analysis/rule.h"

namespace bench {

// A manifest's lines are a name, then a version or whatever else tells it apart.
std::vector<v1::DependencyDifference> CompareManifests(const std::string& base,
                                                       const std::string& candidate);

// Cases that were timed although their results could not be compared.
struct Unchecked {
  std::vector<std::string> unstable;   // The base gave differing results.
  std::vector<std::string> one_sided;  // Only one side gave a hash.
};

// The report's builds must still have their manifests.
std::vector<std::string> Warnings(const v1::Report& report, const Rule& rule,
                                  const Unchecked& unchecked);

}  // namespace bench
