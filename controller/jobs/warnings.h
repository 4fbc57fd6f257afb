// What may have spoiled a comparison, each with its remedy.
#pragma once

#include <string>
#include <vector>

#include "analysis/rule.h"

namespace bench {

// A manifest's lines are a name, then a version or whatever else tells it apart.
std::vector<v1::DependencyDifference> CompareManifests(const std::string& base,
                                                       const std::string& candidate);

// The report's builds must still have their manifests. `unstable` names the cases whose base
// gave differing results.
std::vector<std::string> Warnings(const v1::Report& report, const Rule& rule,
                                  const std::vector<std::string>& unstable);

}  // namespace bench
