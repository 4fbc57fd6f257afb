#include "security/mode/mode_switch.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/stopwatch.h"
#include "security/mode/job_gate.h"

namespace bench {
namespace {

const Unit* Find(const std::vector<Unit>& units, const std::string& name) {
  const auto found = std::ranges::find(units, name, &Unit::name);
  return found == units.end() ? nullptr : &*found;
}

// The machine as a switch found it.
struct Snapshot {
  std::vector<Unit> units;
  std::vector<std::pair<fs::path, std::optional<std::string>>> files;

  absl::Status AddFile(const fs::path& path) {
    auto& [name, content] = files.emplace_back(path, std::nullopt);
    if (!Exists(name)) return absl::OkStatus();
    ASSIGN_OR_RETURN(content, ReadFile(name, kMiB));
    return absl::OkStatus();
  }

  absl::Status Restore() const {
    absl::Status restored;
    for (const Unit& unit : units) restored.Update(SetUnit(unit));
    RETURN_IF_ERROR(restored);
    for (const auto& [path, content] : files) {
      RETURN_IF_ERROR(content ? WriteFile(path, *content) : RemoveTree(path));
    }
    return absl::OkStatus();
  }
};

absl::Status Apply(const ModeFiles& files, const std::string& mode, std::vector<Unit> saved,
                   const std::vector<Unit>& found, const Cancelled& cancelled) {
  const bool pauses = mode == kRunMode;
  if (pauses) {
    for (const Unit& unit : found) {
      if (Find(saved, unit.name) == nullptr) saved.push_back(unit);
    }
    RETURN_IF_ERROR(files.SaveUnits(saved));
  }
  for (const Unit& unit : found) {
    if (cancelled()) return Interrupted();
    const Unit* before = Find(saved, unit.name);
    if (before != nullptr) RETURN_IF_ERROR(SetUnit(pauses ? unit.Paused() : *before));
  }
  if (!pauses) RETURN_IF_ERROR(RemoveTree(files.state_file));
  return WriteFile(files.marker, mode + "\n");
}

absl::StatusOr<FileLock> AwaitOtherSwitch(const SwitchLocks& locks, const Cancelled& cancelled) {
  RETURN_IF_ERROR(MakeFolders(locks.own.parent_path()));
  const Stopwatch waited;
  absl::StatusOr<FileLock> lock = FileLock::Wait(locks.own, FileLock::Mode::kExclusive, [&] {
    return cancelled() || waited.Seconds() >= locks.timeout_seconds;
  });
  if (!absl::IsCancelled(lock.status()) || cancelled()) return lock;
  return Failure("another switch has held the lock {} for {:g} s. Wait for it, or raise {}.",
                 locks.own.string(), locks.timeout_seconds, kLockTimeoutVariable);
}

}  // namespace

absl::Status SwitchMode(const ModeFiles& files, const std::string& mode, const SwitchLocks& locks,
                        const Notify& say, const Cancelled& cancelled) {
  umask(022);  // The agent must be able to read the marker and the state.
  ASSIGN_OR_RETURN(const FileLock lock, AwaitOtherSwitch(locks, cancelled));
  bool has_told = false;
  ASSIGN_OR_RETURN(const JobGate::Closed gate, JobGate(locks.machine).Close([&] {
    if (!std::exchange(has_told, true)) say("Waiting for the running job to end");
    return cancelled();
  }));

  ASSIGN_OR_RETURN(const std::vector<Unit> saved, files.ReadSavedUnits());
  Snapshot found;
  RETURN_IF_ERROR(found.AddFile(files.state_file));
  RETURN_IF_ERROR(found.AddFile(files.marker));
  for (const std::string& name : files.UnitNames(saved)) {
    if (mode != kRunMode && Find(saved, name) == nullptr) continue;
    ASSIGN_OR_RETURN(const std::optional<Unit> unit, ReadUnit(name));
    if (unit) found.units.push_back(*unit);
  }

  RETURN_IF_ERROR(WriteFile(files.marker, fmt::format("switching-to-{}\n", mode)));
  const absl::Status applied = Apply(files, mode, saved, found.units, cancelled);
  if (applied.ok()) return applied;
  const absl::Status restored = found.Restore();
  if (!restored.ok()) {
    return Failure(
        "{}\nPutting things back failed too: {}\nThe machine is between modes. Mend that, and "
        "switch to either mode.",
        Message(applied), Message(restored));
  }
  if (absl::IsCancelled(applied)) return applied;
  return Failure("{}\nAll is as it was. Mend that, and switch again.", Message(applied));
}

}  // namespace bench
