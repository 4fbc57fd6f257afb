#include "security/mode/mode_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace bench {
namespace {

using enum Option::Kind;

struct Keys {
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

std::vector<Option> ModeFiles::WithOptions(std::vector<Option> own) {
  const Keys keys;
  own.insert(own.end(), {keys.marker, keys.mode_folder, keys.state_folder});
  own.insert(own.end(), keys.units.begin(), keys.units.end());
  return own;
}

absl::StatusOr<ModeFiles> ModeFiles::Read(const Arguments& arguments) {
  const Keys keys;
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

absl::StatusOr<std::string> ModeFiles::ReadMarker() const {
  ASSIGN_OR_RETURN(std::string text, ReadText(marker));
  std::erase_if(text, absl::ascii_isspace);
  return Lowercase(text);
}

absl::StatusOr<std::vector<Unit>> ModeFiles::ReadSavedUnits() const {
  std::vector<Unit> saved;
  std::error_code error;
  if (!fs::exists(state_file, error) && !error) return saved;
  ASSIGN_OR_RETURN(const std::string text, ReadText(state_file));
  for (const std::string& line : Split(text, '\n')) {
    const std::vector<std::string> fields = Split(Trim(line), '|');
    if (fields.empty()) continue;
    if (fields.size() != 3 || !std::ranges::all_of(fields, IsUnitName)) {
      return BadInput("{} has the line {}, where UNIT|ENABLED|ACTIVE belongs. Mend or remove it.",
                      state_file.string(), Quote(line));
    }
    saved.push_back({fields[0], Lowercase(fields[1]), Lowercase(fields[2])});
  }
  return saved;
}

absl::Status ModeFiles::SaveUnits(const std::vector<Unit>& saved) const {
  std::string text;
  for (const Unit& unit : saved) {
    text += fmt::format("{}|{}|{}\n", unit.name, unit.enabled, unit.active);
  }
  return WriteFile(state_file, text);
}

std::vector<std::string> ModeFiles::UnitNames(const std::vector<Unit>& saved) const {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  for (const Unit& unit : saved) add(unit.name);
  for (const std::string& name : units) add(name);
  return names;
}

}  // namespace bench
