#pragma once

#include <memory>
#include <optional>
#include <string>

#include "proto/job.pb.h"
#include "security/sandbox/sandbox.h"

namespace bench {

// What one recipe has made of a side.
struct BuiltSide {
  std::string role;  // "base" or "candidate".
  const v1::Side* side = nullptr;
  const v1::Recipe* recipe = nullptr;
  // Whether nothing untrusted had a hand in it: neither its commit, nor the base that seeded it.
  bool trusted = false;
  Sandbox sandbox;  // What all of its commands get: the profile's files, toolchain and limits.
  std::string deps_key;
  std::optional<fs::path> deps;
  std::string manifest;
  std::string key;
  fs::path out;  // Empty of files if the recipe has no `build`.
  std::string digest;
  bool is_cached = true;
  std::shared_ptr<const BuiltSide> added;  // By the side's adapter, if it has one.

  bool is_of_adapter() const { return recipe == &side->adapter(); }
};

}  // namespace bench
