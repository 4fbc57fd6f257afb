#include "agent/earlier_job.h"

#include "analysis/attempt_record.h"
#include "base/text.h"
#include "security/preflight/machine.h"

namespace bench {
namespace {

template <typename Cases>
std::set<std::array<std::string, 3>> NamesAndVersions(const Cases& cases) {
  std::set<std::array<std::string, 3>> all;
  for (const v1::Case& one : cases)
    all.insert({one.name(), one.version(), one.candidate_version()});
  return all;
}

}  // namespace

absl::StatusOr<EarlierJob> EarlierJob::Fetch(const JobContext& job) {
  EarlierJob earlier;
  if (!job.spec.has_continuing()) return earlier;
  earlier.job_ = job.spec.continuing().job();
  ASSIGN_OR_RETURN(earlier.events_, job.earlier_events());
  if (std::ranges::none_of(earlier.events_, IsMeasurement)) earlier.events_.clear();
  earlier.was_in_parts_ = std::ranges::any_of(
      earlier.events_, [](const v1::Event& event) { return event.selection().part().count() > 1; });
  return earlier;
}

absl::Status EarlierJob::Refuse(const std::string& cause) const {
  return BadInput(
      "job {} can't be continued: {}, so new pairs would not be comparable with its own. Run "
      "`benchctl compare` again.",
      job_, cause);
}

absl::Status EarlierJob::CheckMachine(const v1::Machine& machine) const {
  for (const v1::Event& event : events_) {
    if (!event.has_machine() || MachineType(event.machine()) == MachineType(machine)) continue;
    return BadInput(
        "job {} ran on {}, and this runner is {}. Continue it once its own runner takes jobs, or "
        "run `benchctl compare` again.",
        job_, Quote(MachineType(event.machine())), Quote(MachineType(machine)));
  }
  return absl::OkStatus();
}

absl::Status EarlierJob::CheckBuild(const v1::Build& build) const {
  const std::string side = build.of_candidate() ? "candidate" : "base";
  for (const v1::Event& event : events_) {
    if (!event.has_build() || event.build().of_candidate() != build.of_candidate()) continue;
    if (event.build().manifest() != build.manifest())
      return Refuse("the " + side + " now has other dependencies or another toolchain");
    if (event.build().digest() != build.digest() && !was_in_parts_)
      return Refuse("the " + side + " had to be built again, and came out different");
  }
  return absl::OkStatus();
}

absl::Status EarlierJob::CheckCases(const std::vector<v1::Case>& cases) const {
  for (const v1::Event& event : events_) {
    if (event.has_selection() &&
        NamesAndVersions(event.selection().cases()) != NamesAndVersions(cases))
      return Refuse("the harness now lists other cases");
  }
  return absl::OkStatus();
}

absl::Status EarlierJob::CheckFixtures(const v1::Fixtures& fixtures) const {
  for (const v1::Event& event : events_) {
    if (event.has_fixtures() && event.fixtures().digest() != fixtures.digest() && !was_in_parts_)
      return Refuse("the fixtures had to be written again, and came out different");
  }
  return absl::OkStatus();
}

void EarlierJob::CopyTo(Journal& journal) const {
  for (const v1::Event& event : events_) {
    if (event.has_incident()) journal.NoteIncident(event.incident());
  }
  for (const v1::Event& event : events_) {
    // It keeps its time, from which the report knows how long a pair takes.
    if (IsMeasurement(event)) journal.Copy(event);
  }
}

}  // namespace bench
