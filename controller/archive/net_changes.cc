#include "controller/archive/net_changes.h"

#include <cmath>

#include "analysis/measures.h"
#include "analysis/probe.h"
#include "analysis/selection.h"
#include "base/text.h"
#include "controller/archive/gap_commands.h"
#include "controller/archive/job_reader.h"
#include "controller/store/archive_tables.h"
#include "controller/store/history_tables.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench::archive {
namespace {

using v1::history::NetChanges;

constexpr int kCommitsWithoutRelease = 50;
// Less than this is the noise of the causes themselves.
constexpr double kLeastRest = 0.02;
// A comparison of all cases has the most results, so it is among the first.
constexpr int kMostReportsForCases = 10;

// The ways in which it is not measured as a plain comparison would.
std::string OddityOf(const stored::Series& series) {
  return (series.scale() == "sf1" ? "" : series.scale()) +
         (series.backend() == "local" ? "" : series.backend()) +
         (series.toolchain().starts_with("python") ? "python" : "");
}

// The cases of `all`, by a comparison that has a side in the span, if there is one.
absl::StatusOr<std::optional<std::set<std::string>>> CasesOfSpan(Dataset& dataset,
                                                                 Snapshot& snapshot,
                                                                 const Branch& branch,
                                                                 Chain::Span whole,
                                                                 const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const auto runs,
                   snapshot.sql->All<stored::Run>(fmt::format(
                       "SELECT job, base_commit, candidate_commit FROM {} WHERE project = {} AND "
                       "kind = 'compare' AND results > 0 ORDER BY results DESC, job DESC",
                       snapshot.Runs(), SqlText(branch.project))));
  const auto is_within = [&](const std::string& commit) {
    const int place = branch.PlaceOf(commit).value_or(-1);
    return place >= whole.first && place <= whole.second;
  };
  for (int read = 0; const stored::Run& run : runs) {
    const bool has_base = is_within(run.base_commit());
    if (!has_base && !is_within(run.candidate_commit())) continue;
    if (++read > kMostReportsForCases) break;
    const absl::StatusOr<v1::Report> report = JobReader(dataset, run.job(), cancelled).Report();
    if (!report.ok()) continue;
    const v1::JobSpec& spec = report->spec();
    const bool took_all = spec.settings().suite() == "all" && spec.settings().cases().empty();
    // Before rule 3, a job did not say which cases it left out.
    if ((!took_all && report->rule() < 3) || spec.has_work()) continue;
    std::set<std::string> names(report->unselected_cases().begin(),
                                report->unselected_cases().end());
    for (const v1::CaseReport& judged : report->cases()) {
      const v1::Trial::Result side = has_base ? judged.base_result() : judged.candidate_result();
      if (side != v1::Trial::ABSENT && judged.status() != v1::CaseReport::UNSUPPORTED)
        names.insert(judged.name());
    }
    return names;
  }
  return std::nullopt;
}

// Those that a plain comparison takes. None if the profile has no catalog, or is not known here.
std::set<std::string> CasesOfCatalog(const Projects& projects, v1::ProjectChoice choice,
                                     const std::string& project) {
  if (choice.project().empty()) choice.set_project(project);
  const absl::StatusOr<Profile> profile = projects.Load(choice);
  std::set<std::string> names;
  if (!profile.ok() || profile->description.name() != project) return names;
  for (const v1::Case& listed : profile->description.catalog()) {
    if (IsInAll(listed)) names.insert(listed.name());
  }
  return names;
}

// Gives each of those cases that lacks a plain track one that has only `skipped`.
void AddUncomparedCases(std::set<std::string> names, const std::vector<Link>& skipped,
                        std::vector<Track>& tracks) {
  Track plain{.time = skipped, .memory = skipped};
  plain.series.set_scale("sf1");
  plain.series.set_backend("local");
  // So that the command for a gap measures as the other cases were.
  if (!tracks.empty()) {
    const Track like = std::ranges::min(tracks, {}, [&](const Track& track) {
      return std::pair(!names.contains(track.series.case_name()), OddityOf(track.series).size());
    });
    plain.series = like.series;
    plain.job = like.job;
  }
  for (const Track& track : tracks) {
    if (OddityOf(track.series) == OddityOf(plain.series)) names.erase(track.series.case_name());
  }
  for (const std::string& name : names) {
    plain.series.set_case_name(name);
    tracks.push_back(plain);
  }
}

NetChanges::Commit CommitAt(const Branch& branch, int place) {
  const Branch::Commit& known = branch.commits[place];
  NetChanges::Commit commit;
  commit.set_commit(known.id);
  commit.set_tag(known.tag);
  commit.set_subject(known.subject);
  commit.set_committed_at(absl::ToUnixMicros(absl::FromUnixSeconds(known.unix_seconds)));
  return commit;
}

NetChanges::Total TotalOf(const Chain& chain, const Branch& branch) {
  NetChanges::Total total;
  total.set_verdict(chain.Judge());
  total.set_ratio(std::exp(chain.total().log_ratio));
  total.set_low(std::exp(chain.total().low()));
  total.set_high(std::exp(chain.total().high()));
  double rest = chain.total().log_ratio;
  for (const Link& link : chain.Causes()) {
    rest -= link.log_ratio;
    NetChanges::Cause& cause = *total.add_causes();
    cause.set_from(branch.commits[link.from].id);
    *cause.mutable_to() = CommitAt(branch, link.to);
    cause.set_commits(link.to - link.from);
    cause.set_ratio(std::exp(link.log_ratio));
    cause.set_job(link.job);
  }
  const bool has_moved = total.verdict() == v1::WORSE || total.verdict() == v1::BETTER;
  if ((has_moved || !total.causes().empty()) && std::abs(rest) >= kLeastRest)
    total.set_rest(std::exp(rest));
  return total;
}

NetChanges::Gap GapOf(const Branch& branch, Chain::Span span, const GapCommands& commands,
                      const std::vector<const Track*>& tracks) {
  NetChanges::Gap gap;
  gap.set_from(branch.commits[span.first].id);
  gap.set_to(branch.commits[span.second].id);
  gap.set_commits(span.second - span.first);
  for (const Track* track : tracks) gap.add_cases(track->series.case_name());
  gap.set_command(commands.For(span, tracks));
  return gap;
}

// The rows come in the order of the tracks.
void AddTracks(const std::vector<Track>& tracks, const Branch& branch, Chain::Span whole,
               const GapCommands& commands, NetChanges& net) {
  std::map<std::pair<Chain::Span, std::string>, std::vector<const Track*>> gaps;  // And by oddity.
  size_t plain_cases = 0;
  for (const Track& track : tracks) {
    NetChanges::Row& row = *net.add_cases();
    row.set_case_name(track.series.case_name());
    row.set_track(DescribeTrack(track.series));
    row.set_is_failing(track.is_failing);
    row.set_is_removed(track.is_removed);
    if (track.is_removed) continue;
    if (track.added_at) row.set_added_at(branch.commits[*track.added_at].id);
    const int first = track.added_at.value_or(whole.first);
    const Chain time(track.time, first, whole.second);
    const auto is_measured = [](const Link& link) { return link.error > 0; };
    if (std::ranges::any_of(track.time, is_measured)) *row.mutable_time() = TotalOf(time, branch);
    const Chain memory(track.memory, first, whole.second);
    if (std::ranges::any_of(track.memory, is_measured))
      *row.mutable_memory() = TotalOf(memory, branch);
    const std::string oddity = OddityOf(track.series);
    plain_cases += oddity.empty() ? 1 : 0;
    for (const Chain::Span& gap :
         (time.Gaps().empty() && row.has_memory() ? memory : time).Gaps()) {
      row.set_unmeasured_commits(row.unmeasured_commits() + gap.second - gap.first);
      gaps[{gap, oddity}].push_back(&track);
    }
  }
  for (auto& [key, lacking] : gaps) {
    if (lacking.size() == plain_cases && key.second.empty()) lacking.clear();
    *net.add_gaps() = GapOf(branch, key.first, commands, lacking);
  }
}

// One comparison of the two ends settles a case, whatever lies between them.
std::string ClosingCommand(const std::vector<Track>& tracks, Chain::Span whole,
                           const GapCommands& commands, const NetChanges& net) {
  const bool lacks_all =
      std::ranges::any_of(net.gaps(), [](const auto& gap) { return gap.cases().empty(); });
  std::map<int, std::vector<const Track*>> open;  // By the place at which they start.
  for (int i = 0; i < net.cases_size(); ++i) {
    const Track& track = tracks[i];
    const bool is_in_all = lacks_all && !track.added_at && OddityOf(track.series).empty();
    if (OutcomeOf(net, net.cases(i)) == Outcome::kIncomplete && !track.is_failing && !is_in_all)
      open[track.added_at.value_or(whole.first)].push_back(&track);
  }
  std::vector<std::string> parts;
  if (lacks_all) parts.push_back(commands.For(whole, {}));
  for (const auto& [first, starting] : open)
    parts.push_back(commands.For({first, whole.second}, starting));
  return Join(parts, " && ");
}

// The latest job that tried the commit, if it found that it does not build. Or else 0.
absl::StatusOr<int64_t> JobThatCouldNotBuild(Dataset& dataset, Snapshot& snapshot,
                                             const Branch& branch, int place,
                                             const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const auto runs, snapshot.sql->All<stored::Run>(fmt::format(
                                        "SELECT job, state FROM {} WHERE project = {} AND kind = "
                                        "'compare' AND candidate_commit = "
                                        "{} AND candidate_trusted AND (state = 'failed' OR results "
                                        "> 0) ORDER BY job DESC LIMIT 1",
                                        snapshot.Runs(), SqlText(branch.project),
                                        SqlText(branch.commits[place].id))));
  if (runs.empty() || runs[0].state() != "failed") return 0;
  const v1::Report report =
      JobReader(dataset, runs[0].job(), cancelled).Report().value_or(v1::Report());
  // The base is built first.
  const bool is_broken = report.ending().cause() == v1::Ending::BROKEN_CODE &&
                         report.builds_size() == 1 && !report.spec().is_own_work();
  return is_broken ? report.job() : 0;
}

void SortWorstFirst(NetChanges& net) {
  const auto badness = [&](const NetChanges::Row& row) {
    const auto of = [](const NetChanges::Total& total) {
      return std::tuple(total.verdict() == v1::WORSE, total.verdict() == v1::BETTER,
                        total.ratio() > 0 ? std::abs(std::log(total.ratio())) : 0);
    };
    return std::tuple(OutcomeOf(net, row), row.is_failing(),
                      std::max(of(row.time()), of(row.memory())));
  };
  std::stable_sort(net.mutable_cases()->pointer_begin(), net.mutable_cases()->pointer_end(),
                   [&](auto* a, auto* b) { return badness(*a) > badness(*b); });
}

absl::Status AddOtherChanges(Store& store, const Branch& branch, Chain::Span whole,
                             NetChanges& net) {
  v1::history::ChangesRequest request;
  request.set_project(branch.project);
  request.set_limit(1000);
  ASSIGN_OR_RETURN(const auto listing, store.Get([&](Tables& tables) {
    return HistoryTables(tables).Changes(request);
  }));
  for (const v1::history::Change& change : listing.changes()) {
    const int place =
        branch.PlaceOf(change.has_first_bad() ? change.first_bad() : change.to_commit())
            .value_or(-1);
    if (place > whole.first && place <= whole.second && change.measure() != TimeMeasure().name &&
        change.measure() != MemoryMeasure().name)
      *net.add_other_changes() = change;
  }
  return absl::OkStatus();
}

// The archive has no columns for these, and the watcher knows only those of its own jobs.
absl::Status AddOtherRegressions(Dataset& dataset, Snapshot& snapshot, const Branch& branch,
                                 Chain::Span whole, const Cancelled& cancelled, NetChanges& net) {
  ASSIGN_OR_RETURN(const auto jobs, JobsWithin(snapshot, branch, whole.first, whole.second,
                                               "results > 0 AND regressions > 0"));
  std::set<std::pair<std::string, std::string>> known;
  for (const v1::history::Change& change : net.other_changes())
    known.insert({change.case_name(), change.measure()});
  for (const auto& [job, span] : jobs) {
    if (span.first > span.second) continue;
    ASSIGN_OR_RETURN(const v1::Report report, JobReader(dataset, job, cancelled).Report());
    for (const v1::CaseReport& judged : report.cases()) {
      if (snapshot.excluded.contains({job, judged.name()})) continue;
      for (const auto& [measure, probe] : ProbesOf(judged)) {
        if (probe.verdict() != v1::WORSE || measure == TimeMeasure().name ||
            measure == MemoryMeasure().name || !known.insert({judged.name(), measure}).second)
          continue;
        v1::history::Change& change = *net.add_other_changes();
        change.set_project(branch.project);
        change.set_case_name(judged.name());
        change.set_measure(measure);
        change.set_kind("step");
        change.set_from_commit(branch.commits[span.first].id);
        change.set_to_commit(branch.commits[span.second].id);
        change.set_verdict(v1::WORSE);
        if (measure != kFailure) change.set_ratio(std::exp(probe.log_ratio()));
        change.set_job(job);
      }
    }
  }
  return absl::OkStatus();
}

// The subject of such a job's candidate lists those that moved.
absl::Status NameDependencies(Dataset& dataset, const Cancelled& cancelled, NetChanges& net) {
  std::map<int64_t, std::string> subjects;
  for (NetChanges::Row& row : *net.mutable_cases()) {
    for (NetChanges::Total* total : {row.has_time() ? row.mutable_time() : nullptr,
                                     row.has_memory() ? row.mutable_memory() : nullptr}) {
      if (total == nullptr) continue;
      for (NetChanges::Cause& cause : *total->mutable_causes()) {
        if (cause.commits() > 0) continue;
        if (!subjects.contains(cause.job())) {
          ASSIGN_OR_RETURN(const v1::Report report,
                           JobReader(dataset, cause.job(), cancelled).Report());
          subjects[cause.job()] = report.spec().candidate().subject();
        }
        cause.mutable_to()->set_subject(subjects[cause.job()]);
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Chain::Span> FindEnds(const Branch& branch,
                                     const v1::history::NetChangesRequest& request) {
  int last = static_cast<int>(branch.commits.size()) - 1;
  if (!request.until().empty()) {
    ASSIGN_OR_RETURN(last, branch.Find(request.until()));
  }
  int first = branch.ReleaseBefore(last).value_or(std::max(last - kCommitsWithoutRelease, 0));
  if (!request.since().empty()) {
    ASSIGN_OR_RETURN(first, branch.Find(request.since()));
  }
  if (first <= last) return Chain::Span(first, last);
  return BadInput("{} is later than {}. Swap them.", Quote(request.since()),
                  Quote(request.until()));
}

}  // namespace

absl::StatusOr<NetChanges> ReadNetChanges(Dataset& dataset, Branches& branches,
                                          const std::string& project,
                                          const v1::history::NetChangesRequest& request,
                                          const Cancelled& cancelled, const Projects& projects) {
  const std::shared_ptr<const Branch> branch = branches.Of(project);
  if (!branch) {
    return BadInput(
        "no commit{} has been measured yet. Run `benchctl compare main~ main`, or add `watch:` to "
        "controller.yaml.",
        project.empty() ? "" : " of " + Quote(project));
  }
  ASSIGN_OR_RETURN(const Chain::Span whole, FindEnds(*branch, request));
  const auto [first, last] = whole;
  NetChanges net;
  net.set_project(branch->project);
  net.set_branch(branch->name);
  *net.mutable_since() = CommitAt(*branch, first);
  *net.mutable_until() = CommitAt(*branch, last);
  net.set_commits(last - first);
  ASSIGN_OR_RETURN(Snapshot snapshot, dataset.Read(cancelled));
  net.mutable_damage()->Add(snapshot.damage.begin(), snapshot.damage.end());
  ASSIGN_OR_RETURN(std::vector<Track> tracks,
                   ReadTracks(dataset.store(), snapshot, *branch, first, last));
  ASSIGN_OR_RETURN(const auto skips, ReadSkips(dataset.store(), snapshot, *branch, first, last));
  std::set<std::string> harnesses;
  for (const stored::Skip& skip : skips) harnesses.insert(skip.harness());
  const std::vector<Link> skipped = LinksOfSkips(skips, harnesses);

  ASSIGN_OR_RETURN(const auto offered, CasesOfSpan(dataset, snapshot, *branch, whole, cancelled));
  std::set<std::string> names =
      offered ? *offered : CasesOfCatalog(projects, request.project(), branch->project);
  const bool has_all_names = !names.empty();
  if (!has_all_names) {
    ASSIGN_OR_RETURN(const auto measured,
                     snapshot.sql->Texts("SELECT DISTINCT case_name FROM " +
                                         snapshot.Series("project = " + SqlText(branch->project))));
    names.insert(measured.begin(), measured.end());
  }
  ASSIGN_OR_RETURN(const GapCommands commands, GapCommands::Read(dataset, snapshot, *branch, tracks,
                                                                 request.project(), cancelled));
  net.set_command(commands.For(whole, {}));
  AddUncomparedCases(std::move(names), skipped, tracks);
  AddTracks(tracks, *branch, whole, commands, net);
  if (!has_all_names && !Chain(skipped, first, last).Gaps().empty()) {
    net.clear_gaps();
    *net.add_gaps() = GapOf(*branch, whole, commands, {});
  }
  RETURN_IF_ERROR(AddOtherChanges(dataset.store(), *branch, whole, net));
  RETURN_IF_ERROR(AddOtherRegressions(dataset, snapshot, *branch, whole, cancelled, net));
  RETURN_IF_ERROR(NameDependencies(dataset, cancelled, net));
  ASSIGN_OR_RETURN(const int64_t broken,
                   JobThatCouldNotBuild(dataset, snapshot, *branch, last, cancelled));
  if (broken != 0) {
    net.set_broken_by_job(broken);
  } else if (std::string closing = ClosingCommand(tracks, whole, commands, net); !closing.empty()) {
    net.set_closing_command(std::move(closing));
  }
  SortWorstFirst(net);
  return net;
}

}  // namespace bench::archive
