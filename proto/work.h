// Questions about a job's work (docs/own-work.md) that more than one program asks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/job.pb.h"

namespace bench {

inline constexpr int kMostParts = 64;
// Of those that have settled, an agent tells of so many.
inline constexpr int kMostSettledCases = 200;

// The shipped profile for a repository that has none.
inline constexpr const char* kAnyProject = "any";
// Stands for the value of a variable that is not stored.
inline constexpr const char* kMaskedValue = "***";

// Whether it replaces the project's cases.
inline bool HasCases(const v1::Work& work) {
  return !work.scripts().empty() || !work.commands().empty() || !work.pytest().empty() ||
         !work.cargo_benches().empty() || !work.tables().empty();
}

inline bool IsUrl(const std::string& table) { return !table.starts_with('/'); }

inline const v1::Work::OfSide& OfSide(const v1::Work& work, bool is_candidate) {
  return is_candidate ? work.of_candidate() : work.of_base();
}

// Whether the sides are given anything that may differ, besides their refs.
inline bool AreEquippedApart(const v1::Work& work) {
  return work.has_of_base() || work.has_of_candidate() || !work.base_env().empty() ||
         !work.candidate_env().empty();
}

inline bool ComparesDependencies(const v1::JobSpec& spec) {
  return spec.has_candidate() &&
         (spec.is_of_dependencies() || spec.work().has_of_base() || spec.work().has_of_candidate());
}

// Whether it asks for more than a choice among the profile's builds.
inline bool ChangesTheWork(const v1::Work& work) {
  return HasCases(work) || !work.prepare().empty() || !work.mounts().empty() ||
         !work.requirements().empty() || !work.env().empty() || AreEquippedApart(work) ||
         !work.interpreter().empty() || !work.build().empty() || !work.script_arguments().empty() ||
         !work.copies().empty() || !work.cargo_features().empty();
}

// Whether it is the user's store, with credentials of theirs.
inline bool UsesGivenStore(const v1::Settings& settings) {
  return !settings.storage_backend().empty() && !settings.starts_store();
}

// As --script takes it.
inline std::string PathWithLines(const v1::Work::Script& script) {
  if (script.first_line() == 0) return script.path();
  return script.path() + ":" + std::to_string(script.first_line()) + "-" +
         std::to_string(script.last_line());
}

// A side's own variables replace those of both sides.
inline std::map<std::string, std::string> VariablesOfSide(const v1::Work& work, bool is_candidate) {
  std::map<std::string, std::string> variables;
  for (const auto* pairs : {&work.env(), is_candidate ? &work.candidate_env() : &work.base_env()}) {
    for (const std::string& pair : *pairs)
      variables[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  return variables;
}

inline bool IsMaskedVariable(const std::string& pair) {
  return pair.substr(pair.find('=') + 1) == kMaskedValue;
}

// Each as NAME=VALUE, or as NAME alone if it is masked.
inline std::vector<std::string> ShownVariables(
    const google::protobuf::RepeatedPtrField<std::string>& pairs) {
  std::vector<std::string> shown;
  for (const std::string& pair : pairs)
    shown.push_back(IsMaskedVariable(pair) ? pair.substr(0, pair.find('=')) : pair);
  return shown;
}

}  // namespace bench
