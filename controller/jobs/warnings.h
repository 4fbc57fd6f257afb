// What may have spoiled a comparison, each with its remedy.
#pragma once

#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace bench {

// A manifest's lines are a name, then a version or whatever else tells it apart.
std::vector<v1::DependencyDifference> CompareManifests(const std::string& base,
                                                       const std::string& candidate);

// The report's builds must still have their manifests.
std::vector<std::string> Warnings(const v1::Report& report);

}  // namespace bench
