#include "flags/mode.h"

#include <array>

namespace bench {
namespace {

using enum Option::Kind;

struct ModeKeys {
  Option marker{.names = "run_mode_path", .variable = "DELTA_BENCH_RUN_MODE_PATH"};
  Option mode_folder{.names = "mode_dir", .variable = "DELTA_BENCH_MODE_DIR"};
  Option state_folder{.names = "mode_state_dir", .variable = "DELTA_BENCH_STATE_DIR"};
  std::array<Option, 4> units = {
      {{.names = "pause_units", .variable = "DELTA_BENCH_PAUSE_UNITS", .kind = kRepeated},
       {.names = "scan_units", .variable = "DELTA_BENCH_SCAN_UNITS", .kind = kRepeated},
       {.names = "snapshot_units", .variable = "DELTA_BENCH_SNAPSHOT_UNITS", .kind = kRepeated},
       {.names = "log_heavy_units", .variable = "DELTA_BENCH_LOG_HEAVY_UNITS", .kind = kRepeated}}};
};

}  // namespace

std::vector<Option> WithModeOptions(std::vector<Option> own) {
  const ModeKeys keys;
  own.insert(own.end(), {keys.marker, keys.mode_folder, keys.state_folder});
  own.insert(own.end(), keys.units.begin(), keys.units.end());
  return own;
}

absl::StatusOr<ModeFiles> ReadModeFiles(const Arguments& arguments) {
  const ModeKeys keys;
  const auto path = [&](const Option& option, const fs::path& usual) {
    return arguments.Has(option) ? arguments.Paths(option).back() : usual;
  };
  ModeFiles files{path(keys.marker, path(keys.mode_folder, "/etc/delta-bench") / "security-mode"),
                  path(keys.state_folder, "/var/lib/delta-bench") / "security-mode.state",
                  {"apt-daily.timer", "apt-daily-upgrade.timer", "unattended-upgrades.service",
                   "unattended-upgrades.timer"}};
  for (const Option& option : keys.units) {
    for (const std::string& name : arguments.Words(option)) {
      if (!IsUnitName(name)) return arguments.Refuse(option, "a list of systemd units");
      files.units.push_back(name);
    }
  }
  return files;
}

fs::path ReadMachineLock(const Arguments& arguments) {
  return arguments.Has(kMachineLock) ? arguments.Paths(kMachineLock).back()
                                     : fs::path(kMachineLock.fallback);
}

}  // namespace bench
