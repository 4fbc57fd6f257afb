#include "controller/archive/net_changes.h"

#include <cmath>

#include "analysis/measures.h"
#include "analysis/probe.h"
#include "base/text.h"
#include "controller/store/archive_tables.h"
#include "controller/store/history_tables.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench::archive {
namespace {

using v1::history::NetChanges;

constexpr int kCommitsWithoutRelease = 50;
constexpr size_t kMostCasesInCommand = 8;

// By job, with the places of its base and its candidate.
absl::StatusOr<std::map<int64_t, Chain::Span>> JobsWithin(Snapshot& snapshot, const Branch& branch,
                                                          int first, int last,
                                                          const std::string& condition) {
  ASSIGN_OR_RETURN(const auto runs,
                   snapshot.sql->All<stored::Run>(fmt::format(
                       "SELECT job, base_commit, candidate_commit FROM {} WHERE project = {} AND "
                       "kind = 'compare' "
                       "AND state = 'succeeded' AND base_trusted AND candidate_trusted AND {}",
                       snapshot.Runs(), SqlText(branch.project), condition)));
  std::map<int64_t, Chain::Span> jobs;
  for (const stored::Run& run : runs) {
    const int from = branch.PlaceOf(run.base_commit()).value_or(-1);
    const int to = branch.PlaceOf(run.candidate_commit()).value_or(-1);
    if (from != to && std::min(from, to) >= first && std::max(from, to) <= last)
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

void AddLinks(const stored::Result& result, Chain::Span span, Track& track) {
  const auto link = [&](double ratio, bool has_noise, double noise, const std::string& verdict) {
    return Link{span.first,
                span.second,
                std::log(ratio),
                StandardError(has_noise ? std::optional(noise) : std::nullopt, result.steps_size()),
                VerdictNamed(verdict),
                result.job()};
  };
  if (result.has_time_ratio())
    track.time.push_back(link(result.time_ratio(), result.has_time_noise(), result.time_noise(),
                              result.time_verdict()));
  if (result.has_memory_ratio())
    track.memory.push_back(link(result.memory_ratio(), result.has_memory_noise(),
                                result.memory_noise(), result.memory_verdict()));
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
  total.set_verdict(chain.Judge(kUsualThreshold));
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

std::string FlagsOf(const stored::Series& series) {
  std::string flags = series.scale() == "sf1" ? "" : " --scale " + ShellWord(series.scale());
  if (series.backend() != "local")
    flags +=
        " --storage-backend " + ShellWord(series.backend().substr(0, series.backend().find(',')));
  return series.toolchain().starts_with("python") ? flags + " --python" : flags;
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
    if (std::ranges::any_of(track.memory, is_measured))
      *row.mutable_memory() = TotalOf(Chain(track.memory, whole.first, whole.second), branch);
    const std::string flags = FlagsOf(track.series);
    ++cases_with_flags[flags];
    for (const Chain::Span& gap : time.Gaps()) {
      row.set_unmeasured_commits(row.unmeasured_commits() + gap.second - gap.first);
      gaps[{gap, flags}].push_back(row.case_name());
    }
  }
  for (auto& [key, cases] : gaps) {
    if (cases.size() == cases_with_flags[key.second] && key.second.empty()) cases.clear();
    *net.add_gaps() = GapOf(branch, key.first, key.second, cases);
  }
  const auto badness = [](const NetChanges::Row& row) {
    const auto of = [](const NetChanges::Total& total) {
      return std::tuple(total.verdict() == v1::WORSE, total.verdict() == v1::BETTER,
                        total.ratio() > 0 ? std::abs(std::log(total.ratio())) : 0);
    };
    return std::pair(row.is_failing(), std::max(of(row.time()), of(row.memory())));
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
      "SELECT series, job, status, steps, time_verdict, time_ratio, time_noise, memory_verdict, "
      "memory_ratio, memory_noise FROM {} WHERE is_candidate AND job BETWEEN {} AND {} AND job IN "
      "{}",
      snapshot.Stored("results", {ids.front(), ids.back()}), ids.front(), ids.back(), SqlList(ids));
  RETURN_IF_ERROR(snapshot.sql->Read(query, result, [&] {
    if (!by_series.contains(result.series())) return absl::OkStatus();
    auto& [track, harnesses, latest] = *by_series[result.series()];
    const Chain::Span span = jobs[result.job()];
    AddLinks(result, span, track);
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
                                          const Cancelled& cancelled) {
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
  ASSIGN_OR_RETURN(const std::vector<Track> tracks,
                   ReadTracks(dataset.store(), snapshot, *branch, first, last));
  AddTracks(tracks, *branch, whole, net);
  if (tracks.empty()) {
    ASSIGN_OR_RETURN(const auto skips, ReadSkips(dataset.store(), snapshot, *branch, first, last));
    std::set<std::string> harnesses;
    for (const stored::Skip& skip : skips) harnesses.insert(skip.harness());
    for (const Chain::Span& gap : Chain(LinksOfSkips(skips, harnesses), first, last).Gaps())
      *net.add_gaps() = GapOf(*branch, gap, "", {});
  }
  RETURN_IF_ERROR(AddOtherChanges(dataset.store(), *branch, whole, net));
  return net;
}

}  // namespace bench::archive
