#include "controller/archive/net_changes.h"

#include <cmath>

#include "analysis/measures.h"
#include "analysis/probe.h"
#include "analysis/rule_3.h"
#include "analysis/selection.h"
#include "base/text.h"
#include "controller/archive/job_reader.h"
#include "controller/store/archive_tables.h"
#include "controller/store/history_tables.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench::archive {
namespace {

using v1::history::NetChanges;

constexpr int kCommitsWithoutRelease = 50;
constexpr size_t kMostCasesInCommand = 8;
// A comparison of all cases has the most results, so it is among the first.
constexpr int kMostReportsForCases = 10;

// By job, with the places of its base and its candidate.
absl::StatusOr<std::map<int64_t, Chain::Span>> JobsWithin(Snapshot& snapshot, const Branch& branch,
                                                          int first, int last,
                                                          const std::string& condition) {
  ASSIGN_OR_RETURN(
      const auto runs,
      snapshot.sql->All<stored::Run>(fmt::format(
          "SELECT job, kind, base_commit, candidate_commit FROM {} WHERE project = {} AND "
          "kind IN ('compare', {}) "
          "AND state = 'succeeded' AND base_trusted AND candidate_trusted AND {}",
          snapshot.Runs(), SqlText(branch.project), SqlText(kDependenciesKind), condition)));
  std::map<int64_t, Chain::Span> jobs;
  for (const stored::Run& run : runs) {
    const int from = branch.PlaceOf(run.base_commit()).value_or(-1);
    const int to = branch.PlaceOf(run.candidate_commit()).value_or(-1);
    if ((from != to || run.kind() == kDependenciesKind) && std::min(from, to) >= first &&
        std::max(from, to) <= last)
      jobs[run.job()] = {from, to};
  }
  return jobs;
}

absl::StatusOr<std::map<int64_t, JobMethod>> MethodsOf(Store& store,
                                                       const std::map<int64_t, Chain::Span>& jobs) {
  std::set<int64_t> ids;
  for (const auto& [job, span] : jobs) ids.insert(job);
  return store.Get([&](Tables& tables) { return ArchiveTables(tables).Methods(ids); });
}

// One measure of a result, as the archive's columns have it.
struct StoredEstimate {
  double ratio;
  double high;  // 0 if it has none.
  std::optional<double> noise;
  v1::Verdict verdict;
};

Link LinkOfResult(const stored::Result& result, const StoredEstimate& estimate, int rule,
                  Chain::Span span, Chain::Span whole) {
  Link link{span.first,
            span.second,
            std::log(estimate.ratio),
            StandardError(estimate.noise, result.steps_size()),
            estimate.verdict,
            result.job()};
  // Only from rule 3 on do a job's bounds hold wherever it stopped.
  const bool has_bounds = rule >= 3 && estimate.high > estimate.ratio;
  const double error_of_bounds =
      has_bounds ? std::log(estimate.high / estimate.ratio) / kErrorsInInterval : link.error;
  if (estimate.verdict == v1::INCONCLUSIVE) {
    link.error = std::max(link.error, error_of_bounds);
    link.is_unsure = !has_bounds || result.steps_size() < Rule3::kFewestPairs;
  } else if (estimate.verdict == v1::CLEARED && span == whole) {
    link.error = std::min(link.error, error_of_bounds);  // What it proved needs no chain.
  }
  return link;
}

void AddLinks(const stored::Result& result, int rule, Chain::Span span, Chain::Span whole,
              Track& track) {
  const auto known = [](bool is_known, double noise) {
    return is_known ? std::optional(noise) : std::nullopt;
  };
  if (result.has_time_ratio()) {
    const StoredEstimate time{result.time_ratio(), result.time_high(),
                              known(result.has_time_noise(), result.time_noise()),
                              VerdictNamed(result.time_verdict())};
    track.time.push_back(LinkOfResult(result, time, rule, span, whole));
  }
  if (result.has_memory_ratio()) {
    const StoredEstimate memory{result.memory_ratio(), result.memory_high(),
                                known(result.has_memory_noise(), result.memory_noise()),
                                VerdictNamed(result.memory_verdict())};
    track.memory.push_back(LinkOfResult(result, memory, rule, span, whole));
  }
}

std::string FlagsOf(const stored::Series& series) {
  std::string flags = series.scale() == "sf1" ? "" : " --scale " + ShellWord(series.scale());
  if (series.backend() != "local")
    flags +=
        " --storage-backend " + ShellWord(series.backend().substr(0, series.backend().find(',')));
  return series.toolchain().starts_with("python") ? flags + " --python" : flags;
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
  stored::Series plain;
  plain.set_scale("sf1");
  plain.set_backend("local");
  // So that the command for a gap measures as the other cases were.
  if (!tracks.empty()) {
    plain = std::ranges::min(tracks, {}, [](const Track& track) {
              return FlagsOf(track.series).size();
            }).series;
  }
  for (const Track& track : tracks) {
    if (FlagsOf(track.series) == FlagsOf(plain)) names.erase(track.series.case_name());
  }
  for (const std::string& name : names) {
    plain.set_case_name(name);
    tracks.push_back({plain, skipped, skipped});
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
  for (const Link& link : chain.Causes()) {
    NetChanges::Cause& cause = *total.add_causes();
    cause.set_from(branch.commits[link.from].id);
    *cause.mutable_to() = CommitAt(branch, link.to);
    cause.set_commits(link.to - link.from);
    cause.set_ratio(std::exp(link.log_ratio));
    cause.set_job(link.job);
  }
  return total;
}

std::string CommandToCompare(const Branch& branch, Chain::Span span) {
  return fmt::format("benchctl compare {} {} --project {}",
                     ShortCommit(branch.commits[span.first].id),
                     ShortCommit(branch.commits[span.second].id), ShellWord(branch.project));
}

NetChanges::Gap GapOf(const Branch& branch, Chain::Span span, const std::string& flags,
                      const std::vector<std::string>& cases) {
  NetChanges::Gap gap;
  gap.set_from(branch.commits[span.first].id);
  gap.set_to(branch.commits[span.second].id);
  gap.set_commits(span.second - span.first);
  gap.mutable_cases()->Add(cases.begin(), cases.end());
  gap.set_command(CommandToCompare(branch, span) + flags);
  for (const std::string& name : cases) {
    if (cases.size() <= kMostCasesInCommand) *gap.mutable_command() += " --case " + ShellWord(name);
  }
  return gap;
}

void AddTracks(const std::vector<Track>& tracks, const Branch& branch, Chain::Span whole,
               NetChanges& net) {
  std::map<std::pair<Chain::Span, std::string>, std::vector<std::string>> gaps;  // And by flags.
  std::map<std::string, size_t> cases_with_flags;
  for (const Track& track : tracks) {
    NetChanges::Row& row = *net.add_cases();
    row.set_case_name(track.series.case_name());
    row.set_track(DescribeTrack(track.series));
    row.set_is_failing(track.is_failing);
    const Chain time(track.time, whole.first, whole.second);
    const auto is_measured = [](const Link& link) { return link.error > 0; };
    if (std::ranges::any_of(track.time, is_measured)) *row.mutable_time() = TotalOf(time, branch);
    const Chain memory(track.memory, whole.first, whole.second);
    if (std::ranges::any_of(track.memory, is_measured))
      *row.mutable_memory() = TotalOf(memory, branch);
    const std::string flags = FlagsOf(track.series);
    ++cases_with_flags[flags];
    for (const Chain::Span& gap :
         (time.Gaps().empty() && row.has_memory() ? memory : time).Gaps()) {
      row.set_unmeasured_commits(row.unmeasured_commits() + gap.second - gap.first);
      gaps[{gap, flags}].push_back(row.case_name());
    }
  }
  for (auto& [key, cases] : gaps) {
    if (cases.size() == cases_with_flags[key.second] && key.second.empty()) cases.clear();
    *net.add_gaps() = GapOf(branch, key.first, key.second, cases);
  }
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

absl::StatusOr<std::vector<stored::Skip>> ReadSkips(Store& store, Snapshot& snapshot,
                                                    const Branch& branch, int first, int last) {
  ASSIGN_OR_RETURN(const auto jobs, JobsWithin(snapshot, branch, first, last, "results = 0"));
  ASSIGN_OR_RETURN(auto methods, MethodsOf(store, jobs));
  std::vector<stored::Skip> skips;
  for (const auto& [job, span] : jobs) {
    if (!methods[job].is_unaffected) continue;
    stored::Skip& skip = skips.emplace_back();
    skip.set_project(branch.project);
    skip.set_from(span.first);
    skip.set_to(span.second);
    skip.set_job(job);
    skip.set_harness(methods[job].candidate_harness);
  }
  return skips;
}

absl::StatusOr<std::vector<Track>> ReadTracks(Store& store, Snapshot& snapshot,
                                              const Branch& branch, int first, int last) {
  ASSIGN_OR_RETURN(auto jobs, JobsWithin(snapshot, branch, first, last, "results > 0"));
  if (jobs.empty()) return std::vector<Track>();
  ASSIGN_OR_RETURN(auto methods, MethodsOf(store, jobs));
  ASSIGN_OR_RETURN(const auto all_series,
                   snapshot.sql->All<stored::Series>(
                       "FROM " + snapshot.Series("project = " + SqlText(branch.project))));
  struct Gathered {
    Track track;
    std::set<std::string> harnesses;
    std::pair<int, int64_t> latest;  // A place, and a job.
  };
  std::map<std::pair<std::string, std::string>, Gathered> gathered;
  std::map<int64_t, Gathered*> by_series;
  for (const stored::Series& series : all_series) {
    by_series[series.id()] = &gathered[{series.case_name(), DescribeTrack(series)}];
    by_series[series.id()]->track.series = series;
  }

  std::vector<int64_t> ids;
  ids.reserve(jobs.size());
  for (const auto& [job, span] : jobs) ids.push_back(job);
  stored::Result result;
  const std::string query = fmt::format(
      "SELECT series, job, status, steps, time_verdict, time_ratio, time_high, time_noise, "
      "memory_verdict, "
      "memory_ratio, memory_high, memory_noise FROM {} WHERE is_candidate AND job BETWEEN {} AND "
      "{} AND job IN "
      "{}",
      snapshot.Stored("results", {ids.front(), ids.back()}), ids.front(), ids.back(), SqlList(ids));
  RETURN_IF_ERROR(snapshot.sql->Read(query, result, [&] {
    if (!by_series.contains(result.series())) return absl::OkStatus();
    auto& [track, harnesses, latest] = *by_series[result.series()];
    const Chain::Span span = jobs[result.job()];
    AddLinks(result, methods[result.job()].rule, span, {first, last}, track);
    harnesses.insert(methods[result.job()].candidate_harness);
    latest = std::max(latest, {span.second, result.job()});
    if (latest.second == result.job()) track.is_failing = IsFailure(result.status());
    return absl::OkStatus();
  }));

  ASSIGN_OR_RETURN(const auto skips, ReadSkips(store, snapshot, branch, first, last));
  std::vector<Track> tracks;
  for (auto& [key, one] : gathered) {
    if (one.track.time.empty() && !one.track.is_failing) continue;
    for (const Link& link : LinksOfSkips(skips, one.harnesses)) {
      one.track.time.push_back(link);
      one.track.memory.push_back(link);
    }
    tracks.push_back(std::move(one.track));
  }
  return tracks;
}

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
  net.set_command(CommandToCompare(*branch, whole));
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
  AddUncomparedCases(std::move(names), skipped, tracks);
  AddTracks(tracks, *branch, whole, net);
  if (!has_all_names && !Chain(skipped, first, last).Gaps().empty()) {
    net.clear_gaps();
    *net.add_gaps() = GapOf(*branch, whole, "", {});
  }
  RETURN_IF_ERROR(AddOtherChanges(dataset.store(), *branch, whole, net));
  RETURN_IF_ERROR(AddOtherRegressions(dataset, snapshot, *branch, whole, cancelled, net));
  RETURN_IF_ERROR(NameDependencies(dataset, cancelled, net));
  SortWorstFirst(net);
  return net;
}

}  // namespace bench::archive
