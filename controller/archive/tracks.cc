#include "controller/archive/tracks.h"

#include <cmath>

#include "analysis/probe.h"
#include "analysis/rule_3.h"
#include "controller/store/archive_tables.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench::archive {
namespace {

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
  const double error_of_bounds = has_bounds ? ErrorForBound(link, estimate.high) : link.error;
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

// What the results say of one track.
struct Gathered {
  void NotePresence(const std::map<int64_t, Chain::Span>& jobs) {
    std::map<int, bool> is_there;  // By place.
    for (const auto& [job, has] : sides) {
      is_there[jobs.at(job).first] |= has[0];
      is_there[jobs.at(job).second] |= has[1];
    }
    const auto first = std::ranges::find_if(is_there, [](auto& place) { return place.second; });
    if (first == is_there.end()) return;
    if (first != is_there.begin()) track.added_at = first->first;
    track.is_removed = !is_there.rbegin()->second;
  }

  Track track;
  std::set<std::string> harnesses;
  std::pair<int, int64_t> latest;                // A place, and a job.
  std::map<int64_t, std::array<bool, 2>> sides;  // By job: whether its base and candidate have it.
};

}  // namespace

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
  std::map<int64_t, int> sizes;  // By job.
  const std::string query = fmt::format(
      "SELECT series, job, is_candidate, status, steps, time_verdict, time_ratio, time_high, "
      "time_noise, memory_verdict, memory_ratio, memory_high, memory_noise FROM {} "
      "WHERE job BETWEEN {} AND {} AND job IN {}",
      snapshot.Stored("results", {ids.front(), ids.back()}), ids.front(), ids.back(), SqlList(ids));
  RETURN_IF_ERROR(snapshot.sql->Read(query, result, [&] {
    if (!by_series.contains(result.series())) return absl::OkStatus();
    auto& [track, harnesses, latest, sides] = *by_series[result.series()];
    if (snapshot.excluded.contains({result.job(), track.series.case_name()}))
      return absl::OkStatus();
    sides[result.job()].at(result.is_candidate() ? 1 : 0) = true;
    ++sizes[result.job()];
    if (!result.is_candidate()) return absl::OkStatus();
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
    one.NotePresence(jobs);
    Track& track = one.track;
    if (track.is_removed) track = {.series = track.series, .is_removed = true};
    if (track.time.empty() && !track.is_failing && !track.added_at && !track.is_removed) continue;
    for (const auto& [job, has] : one.sides) {
      if (sizes[job] >= sizes[track.job]) track.job = job;
    }
    for (const Link& link : LinksOfSkips(skips, one.harnesses)) {
      track.time.push_back(link);
      track.memory.push_back(link);
    }
    tracks.push_back(std::move(track));
  }
  return tracks;
}

}  // namespace bench::archive
