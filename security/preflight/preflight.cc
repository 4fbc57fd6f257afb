#include "security/preflight/preflight.h"

#include "base/text.h"
#include "security/preflight/addresses.h"
#include "security/preflight/processes.h"
#include "security/preflight/ruleset.h"

namespace bench {
namespace {

using Names = std::vector<std::string>;

// One check of a list.
class Entry {
 public:
  Entry(v1::CheckList& list, const char* name) : check_(*list.add_checks()) {
    check_.set_name(name);
  }

  void Pass(const std::string& detail) {
    check_.set_passed(true);
    check_.set_detail(Shorten(PrintableLine(detail), kMaxLength));
  }
  void Fail(const std::string& detail, const std::string& mend) {
    check_.set_detail(Shorten(PrintableLine(detail), kMaxLength));
    check_.set_mend(PrintableLine(mend));
  }
  void CannotTell(const absl::Status& why, const std::string& mend) {
    Fail("cannot tell: " + Message(why), mend);
  }

 private:
  static constexpr size_t kMaxLength = 600;
  v1::Check& check_;
};

absl::StatusOr<Names> FindRunningUnits(const ModeFiles& mode) {
  ASSIGN_OR_RETURN(const std::vector<Unit> saved, mode.ReadSavedUnits());
  const bool has_systemd = IsFolder("/run/systemd/system") || !saved.empty();
  Names running;
  for (const std::string& name : mode.UnitNames(saved)) {
    const absl::StatusOr<bool> is_running = IsUnitRunning(name);
    if (!is_running.ok() && has_systemd) return is_running.status();
    if (!is_running.ok()) break;
    if (*is_running) running.push_back(name);
  }
  return running;
}

void CheckRunMode(const ModeFiles& mode, const std::string& expected, Entry entry) {
  const std::string mend = expected == kRunMode || expected == kMaintenanceMode
                               ? "Run: sudo benchctl security mode " + expected
                               : "Write that to the marker, or expect another mode.";
  const absl::StatusOr<std::string> marker = mode.ReadMarker();
  if (!marker.ok()) return entry.CannotTell(marker.status(), mend);
  const std::string says = fmt::format("{} says {}", mode.marker.string(), Quote(*marker, 40));
  if (*marker != expected) return entry.Fail(says + ", not " + Quote(expected, 40), mend);
  if (expected != kRunMode) return entry.Pass(says);

  const absl::StatusOr<Names> running = FindRunningUnits(mode);
  if (!running.ok()) return entry.CannotTell(running.status(), mend);
  if (running->empty()) return entry.Pass(says);
  entry.Fail(says + ", but these units are running: " + Join(*running, ", "), mend);
}

void CheckAddresses(Entry entry) {
  const absl::StatusOr<Names> found = FindPublicIpv4();
  if (!found.ok()) return entry.CannotTell(found.status(), "Let this program use AF_NETLINK.");
  if (found->empty()) return entry.Pass("no interface has a public IPv4 address");
  entry.Fail("these addresses are public: " + Join(*found, ", "),
             "Remove them, or use a machine that is only on a private network.");
}

void CheckProcesses(const std::set<std::string>& names, Entry entry) {
  const absl::StatusOr<Names> found = FindProcesses(names);
  if (!found.ok()) return entry.CannotTell(found.status(), "Mount /proc without hidepid.");
  if (found->empty()) {
    return entry.Pass("none of these is running: " + Join({names.begin(), names.end()}, ", "));
  }
  entry.Fail("these are running: " + Join(*found, ", "), "Wait for them to end, or stop them.");
}

void CheckHash(const Ruleset& live, const std::string& expected, const fs::path& policy_file,
               Entry entry) {
  if (expected == live.sha256 || expected == live.stateless_sha256) {
    return entry.Pass("the live ruleset hashes to " + expected);
  }
  std::string hashes = "the live ruleset hashes to " + live.sha256;
  std::string advice = "If the live rules are right, pass their hash as --expected-egress-sha256";
  if (live.stateless_sha256 != live.sha256) {
    hashes += ", or without its counters to " + live.stateless_sha256;
    advice += ": the second one, which traffic does not change";
  }
  entry.Fail(hashes + (expected.empty() ? ", and no hash is expected" : ", not to " + expected),
             fmt::format("{}. If not, run: sudo nft -f {}", advice, policy_file.string()));
}

}  // namespace

void Preflight::CheckRuleset(v1::CheckList& list) {
  const absl::StatusOr<Ruleset> live = Ruleset::Read();
  if (!live.ok()) {
    return Entry(list, "egress_policy")
        .CannotTell(live.status(), fmt::format("Use the agent's user or sudo, or run: sudo setcap "
                                               "cap_net_admin=ep {}",
                                               Ruleset::Helper().string()));
  }
  for (const std::string& expected : plan_.egress_hashes) {
    CheckHash(*live, expected, plan_.policy_file, {list, "egress_policy"});
  }
  if (!first_generation_) {
    first_generation_ = live->generation;
    return;
  }
  Entry entry(list, "egress_policy_untouched");
  if (live->generation == *first_generation_) return entry.Pass("the ruleset was not touched");
  entry.Fail(fmt::format("the ruleset was changed or reloaded during the job (generation {} to {})",
                         *first_generation_, live->generation),
             "Find out what did that, and submit the job again.");
}

v1::CheckList Preflight::Run() {
  v1::CheckList list;
  for (const std::string& mode : plan_.run_modes)
    CheckRunMode(plan_.mode, mode, {list, "run_mode"});
  if (plan_.no_public_ipv4) CheckAddresses({list, "no_public_ipv4"});
  if (!plan_.egress_hashes.empty()) CheckRuleset(list);
  if (!plan_.forbidden_processes.empty()) {
    CheckProcesses(plan_.forbidden_processes, {list, "forbidden_processes"});
  }
  return list;
}

std::string Describe(const v1::Check& check) {
  return fmt::format("{}: {}.{}{}", check.name(), check.detail(), check.passed() ? "" : " ",
                     check.mend());
}

absl::Status RequirePassed(const v1::CheckList& list) {
  Names failed;
  for (const v1::Check& check : list.checks()) {
    if (!check.passed()) failed.push_back("FAIL: " + Describe(check));
  }
  if (failed.empty()) return absl::OkStatus();
  return Refusal(fmt::format("the runner failed {}{}.\n{}", Count(failed.size(), "check"),
                             list.after_measuring() ? " after measuring, so no sample counts" : "",
                             Join(failed, "\n")));
}

}  // namespace bench
