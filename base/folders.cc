#include "base/folders.h"

#include <fcntl.h>

#include <cstdlib>

namespace bench {
namespace {

absl::StatusOr<fs::path> OpenFolder(const char* name, const char* xdg_variable,
                                    const char* xdg_default) {
  fs::path folder;
  if (const fs::path home = Variable("DELTA_BENCH_HOME"); !home.empty()) {
    folder = fs::absolute(home) / name;
  } else if (const fs::path xdg = Variable(xdg_variable); xdg.is_absolute()) {
    folder = xdg / "delta-bench";
  } else if (const fs::path user = Variable("HOME"); user.is_absolute()) {
    folder = user / xdg_default / "delta-bench";
  } else {
    return BadInput("HOME is not set. Set it, or set DELTA_BENCH_HOME to a folder for the state.");
  }
  std::error_code error;
  fs::create_directories(folder, error);
  // Whoever can reach the socket in there can run commands as this user.
  if (!error) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) {
    return BadInput("cannot use {}: {}. Set DELTA_BENCH_HOME to a folder of your own.",
                    folder.string(), error.message());
  }
  return fs::canonical(folder, error);
}

}  // namespace

std::string Variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

absl::StatusOr<Folders> Folders::Open() {
  Folders folders;
  ASSIGN_OR_RETURN(folders.state, OpenFolder("state", "XDG_STATE_HOME", ".local/state"));
  ASSIGN_OR_RETURN(folders.cache, OpenFolder("cache", "XDG_CACHE_HOME", ".cache"));
  return folders;
}

absl::StatusOr<std::string> Folders::ControllerAddress() const {
  // A socket's path holds 107 bytes, so go through a descriptor. It stays open for reconnections.
  const int folder = open(state.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return SystemError("open " + state.string());
  return fmt::format("unix:/proc/self/fd/{}/controller.sock", folder);
}

fs::path ProgramFolder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path SharedData() { return ProgramFolder().parent_path() / "share/delta-bench"; }

fs::path ShippedProfiles() { return SharedData() / "configs/projects"; }

}  // namespace bench
