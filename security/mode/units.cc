#include "security/mode/units.h"

#include <algorithm>

#include "base/stopwatch.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr double kQuestionSeconds = 30;
// unattended-upgrades may take half an hour to stop.
constexpr double kChangeSeconds = 2000;

using Words = std::vector<std::string>;

absl::StatusOr<Completed> Systemctl(Words words, double seconds) {
  words.insert(words.begin(), "systemctl");
  Environment environment = OwnEnvironment();
  environment["LC_ALL"] = "C.UTF-8";
  const Stopwatch waited;
  auto done = Run({words, environment}, [&] { return waited.Seconds() > seconds; });
  if (!absl::IsCancelled(done.status())) return done;
  return Failure("`{}` did not end within {:g} s", Join(words, " "), seconds);
}

absl::Status SystemctlError(const Words& words, const Completed& done) {
  return Failure("`systemctl {}` {}: {}", Join(words, " "), DescribeExit(done.wait_status),
                 Shorten(PrintableLine(Trim(done.errors)), 300));
}

absl::Status Change(const Words& words) {
  ASSIGN_OR_RETURN(const Completed done, Systemctl(words, kChangeSeconds));
  return done.succeeded() ? absl::OkStatus() : SystemctlError(words, done);
}

// With --runtime, if `state` is one that ends with a reboot.
absl::Status ChangeFile(const char* verb, const std::string& name, const std::string& state) {
  return Change(state.ends_with("-runtime") ? Words{verb, "--runtime", name} : Words{verb, name});
}

// The answer is in the output. The exit status is not zero for most of them.
absl::StatusOr<std::string> Activity(const std::string& name) {
  const Words question = {"is-active", name};
  ASSIGN_OR_RETURN(const Completed done, Systemctl(question, kQuestionSeconds));
  if (Trim(done.output).empty()) return SystemctlError(question, done);
  return PrintableLine(Trim(done.output));
}

absl::StatusOr<Unit> Require(const std::string& name) {
  ASSIGN_OR_RETURN(const std::optional<Unit> unit, ReadUnit(name));
  // A mask can stand for a unit that does not exist.
  return unit.value_or(Unit{name, "not-found", "inactive"});
}

}  // namespace

bool Unit::is_running() const {
  return active != "inactive" && active != "failed" && active != "unknown";
}

bool IsUnitName(const std::string& name) { return IsMadeOf(name, ":-_.\\@") && name[0] != '-'; }

absl::StatusOr<bool> IsUnitRunning(const std::string& name) {
  ASSIGN_OR_RETURN(const std::string active, Activity(name));
  return Unit{.active = active}.is_running();
}

absl::StatusOr<std::optional<Unit>> ReadUnit(const std::string& name) {
  const Words question = {"is-enabled", name};
  ASSIGN_OR_RETURN(const Completed done, Systemctl(question, kQuestionSeconds));
  Unit unit{name, PrintableLine(Trim(done.output))};
  if (unit.enabled == "not-found") return std::nullopt;
  ASSIGN_OR_RETURN(unit.active, Activity(name));
  if (!unit.enabled.empty()) return unit;
  // Before systemd 253, an absent unit is an error.
  if (done.errors.find("No such file") != std::string::npos) return std::nullopt;
  return SystemctlError(question, done);
}

absl::Status SetUnit(const Unit& wanted) {
  const std::string& name = wanted.name;
  ASSIGN_OR_RETURN(Unit now, Require(name));
  const bool must_start = wanted.is_running() && !now.is_running();
  if (now.is_masked() && (must_start || now.enabled != wanted.enabled)) {
    RETURN_IF_ERROR(ChangeFile("unmask", name, now.enabled));
    ASSIGN_OR_RETURN(now, Require(name));
  }
  if (now.enabled != wanted.enabled && wanted.enabled.starts_with("enabled")) {
    RETURN_IF_ERROR(ChangeFile("enable", name, wanted.enabled));
  } else if (now.enabled.starts_with("enabled") && wanted.enabled == "disabled") {
    RETURN_IF_ERROR(ChangeFile("disable", name, now.enabled));
  }
  if (wanted.is_running() != now.is_running()) {
    RETURN_IF_ERROR(Change({must_start ? "start" : "stop", name}));
  }
  if (wanted.is_masked() && !now.is_masked()) {
    RETURN_IF_ERROR(ChangeFile("mask", name, wanted.enabled));
  }

  // A unit that was started may have done its work by now, but one that was stopped must be so.
  ASSIGN_OR_RETURN(now, Require(name));
  if (now.is_masked() == wanted.is_masked() && (wanted.is_running() || !now.is_running())) {
    return absl::OkStatus();
  }
  return Failure("{} is still {} and {}", name, now.enabled, now.active);
}

}  // namespace bench
