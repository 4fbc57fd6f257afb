#pragma once

#include <memory>
#include <optional>
#include <string>

#include "proto/job.pb.h"
#include "security/sandbox/sandbox.h"

namespace bench {

// A side is built by the project's recipe, and then by its adapter's, if it has one.
enum class BuildStage { kProject, kAdapter };

// What one recipe has made of a side.
struct BuiltSide {
  const v1::Side* side = nullptr;
  bool is_candidate = false;
  BuildStage stage = BuildStage::kProject;
  // Whether nothing untrusted had a hand in it: neither its commit, nor the base that seeded it.
  bool trusted = false;
  Sandbox sandbox;  // What all of its commands get: the profile's files, toolchain and limits.
  fs::path files;   // The recipe's, if it has any.
  std::string deps_key;
  std::optional<fs::path> deps;
  std::string manifest;
  std::string key;
  fs::path out;  // Empty of files if the recipe has no `build`.
  std::string digest;
  bool is_cached = true;
  std::shared_ptr<const BuiltSide> added;  // By the side's adapter, if it has one.

  std::string role() const { return is_candidate ? "candidate" : "base"; }
  bool is_of_adapter() const { return stage == BuildStage::kAdapter; }
  const v1::Recipe& recipe() const { return is_of_adapter() ? side->adapter() : side->recipe(); }
};

}  // namespace bench
