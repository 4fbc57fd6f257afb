// What code under test may see: the system's programs and libraries, read-only, and the folders
// named here. It gets no other files, variables, processes or network.
#pragma once

#include <string>
#include <vector>

#include "base/subprocess.h"
#include "security/sandbox/limits.h"

namespace bench {

struct SharedFolder {
  // Holds the folder's path inside. That path follows from the name alone: BENCH_OUT is
  // /bench/out, whatever the job or the side.
  std::string variable;
  fs::path path;
  bool writable = false;
};

struct Sandbox {
  // False for --no-sandbox: the variables are still cleared and the processes still cleaned up,
  // but nothing is hidden, protected or limited.
  bool isolated = true;
  // With the machine's proxy, mirror and certificate settings.
  bool network = false;
  std::vector<SharedFolder> folders;  // The command starts in the first.
  std::vector<fs::path> toolchains;   // Read-only at their own paths, with bin/ first in PATH.
  Environment variables;
  Limits limits;  // The disk is that of the first folder.
  // If set, it gets a socket on which the command's HTTP proxy is expected to answer.
  std::function<void(UniqueFd listener)> serve_proxy;
  std::vector<fs::path> mounts;  // The user's own, read-only at their own paths.
  std::vector<fs::path> hidden;  // Folders within those that look empty.
  // Paths that may be written, each with what stands in for it there.
  std::vector<std::pair<fs::path, fs::path>> stand_ins;
  // A program of ours with its arguments, which runs the sandbox from outside, as a sampler does.
  std::vector<std::string> wrapper;
};

// Where the commands in the sandbox find that folder.
std::string InsidePath(const Sandbox& sandbox, const SharedFolder& folder);

// Runs `script` with sh under bench-launcher. `arguments` are appended to it as words.
Command SandboxCommand(const Sandbox& sandbox, const std::string& script,
                       const std::vector<std::string>& arguments);

// Runs a profile's `toolchain` command, outside any sandbox or checkout, and gives the folders
// that it prints.
absl::StatusOr<std::vector<fs::path>> FindToolchains(const std::string& command,
                                                     const fs::path& files,
                                                     const Cancelled& cancelled);

// Whether this user can make a sandbox here. The error says how to allow it, and offers
// --no-sandbox if `is_optional`.
absl::Status CheckSandbox(bool is_optional = true);

}  // namespace bench
