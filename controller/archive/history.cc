#include "controller/archive/history.h"

#include "analysis/probe.h"
#include "base/text.h"
#include "base/versions.h"
#include "controller/archive/samples.h"
#include "controller/archive/tracks.h"
#include "controller/store/history_tables.h"
#include "report/archive_report.h"

namespace bench::archive {
namespace {

constexpr int kShortPage = 2000;

stored::Point PointOf(const stored::Result& result, const stored::Run& run) {
  const bool is_candidate = result.is_candidate();
  stored::Point point;
  point.set_job(result.job());
  point.set_side(is_candidate ? "candidate" : "base");
  point.set_ref(is_candidate ? run.candidate_ref() : run.base_ref());
  point.set_commit(is_candidate ? run.candidate_commit() : run.base_commit());
  point.set_subject(is_candidate ? run.candidate_subject() : run.base_subject());
  if (is_candidate ? run.has_candidate_committed_at() : run.has_base_committed_at())
    point.set_committed_at(is_candidate ? run.candidate_committed_at() : run.base_committed_at());
  point.set_trusted(is_candidate ? run.candidate_trusted() : run.base_trusted());
  point.set_measured_at(run.submitted_at());
  point.set_runner(run.runner());
  point.set_is_of_dependencies(run.kind() == kDependenciesKind);
  if (run.has_note()) point.set_note(run.note());

  point.set_status(result.status());
  point.set_samples(result.samples_us_size());
  // What a case got done before it failed is no timing of it.
  if (const auto time = TypicalTime(result); time && result.status() != "failed")
    point.set_time_ms(*time);
  if (const auto peak = TypicalPeak(result)) point.set_peak_bytes(*peak);
  if (is_candidate) point.set_base_commit(run.base_commit());
  if (result.has_time_verdict()) point.set_time_verdict(result.time_verdict());
  if (result.has_time_ratio()) point.set_time_ratio(result.time_ratio());
  if (result.has_memory_verdict()) point.set_memory_verdict(result.memory_verdict());
  if (result.has_memory_ratio()) point.set_memory_ratio(result.memory_ratio());
  const auto error = [&](bool has_noise, double noise) {
    return StandardError(has_noise ? std::optional(noise) : std::nullopt, result.steps_size());
  };
  if (result.has_time_ratio())
    point.set_time_error(error(result.has_time_noise(), result.time_noise()));
  if (result.has_memory_ratio())
    point.set_memory_error(error(result.has_memory_noise(), result.memory_noise()));
  for (const auto& [name, value] : TypicalMetrics(result)) {
    stored::Point::Counter& counter = *point.add_metrics();
    counter.set_name(name);
    counter.set_value(value);
  }
  return point;
}

absl::StatusOr<std::vector<stored::Series>> FindSeries(Snapshot& snapshot,
                                                       const stored::HistoryRequest& request) {
  const std::string& name = request.case_name();
  ASSIGN_OR_RETURN(auto all, snapshot.sql->All<stored::Series>(
                                 "FROM " + snapshot.Series("case_name = " + SqlText(name))));
  if (all.empty()) {
    ASSIGN_OR_RETURN(const std::vector<std::string> known, CaseNames(snapshot));
    if (!snapshot.damage.empty()) {
      return Failure("no readable job has results of the case {}.{}\n{}", Quote(name),
                     Suggestion(name, known), Join(snapshot.damage, "\n"));
    }
    return BadInput(
        "there are no results of the case {}.{}", Quote(name),
        known.empty() ? " Run a comparison, or `benchctl import` some." : Suggestion(name, known));
  }
  std::set<std::string> kinds;
  for (const stored::Series& series : all)
    kinds.insert(Quote(series.project()) + " at " + Quote(series.scale()));
  std::erase_if(all, [&](const stored::Series& series) {
    return (!request.project().empty() && series.project() != request.project()) ||
           (!request.scale().empty() && series.scale() != request.scale()) ||
           (request.series() != 0 && series.id() != request.series());
  });
  if (!all.empty()) return all;
  return BadInput("{} has no series of that project, scale or id. It has results of {}.",
                  Quote(name), Shorten(Join({kinds.begin(), kinds.end()}, ", "), 500));
}

std::vector<int64_t> ExcludedJobs(const Snapshot& snapshot, const std::string& case_name) {
  std::vector<int64_t> jobs;
  for (const auto& [job, name] : snapshot.excluded) {
    if (name == case_name) jobs.push_back(job);
  }
  return jobs;
}

constexpr const char* kDateOfPoint =
    "coalesce(if(is_candidate, candidate_committed_at, base_committed_at), submitted_at)";

std::string ResultsSql(const Snapshot& snapshot, const std::vector<int64_t>& series,
                       JobRange jobs = {}) {
  const auto [first, last] = std::ranges::minmax(series);
  return fmt::format(
      "(SELECT series, job, is_candidate, status, samples_us, extra_ns, extra_ms, metrics, steps, "
      "peak_bytes, time_verdict, time_ratio, memory_verdict, memory_ratio, time_noise, "
      "memory_noise FROM {} WHERE series BETWEEN {} AND {} AND series IN {} "
      "AND job BETWEEN {} AND {})",
      snapshot.Stored("results", jobs), first, last, SqlList(series), jobs.first, jobs.last);
}

// From FROM on: the first `count` points of those results, the newest first.
std::string PointsSql(const Snapshot& snapshot, const stored::HistoryRequest& request,
                      const std::string& results, int64_t count) {
  std::vector<int64_t> excluded = ExcludedJobs(snapshot, request.case_name());
  excluded.push_back(0);
  return fmt::format(
      "FROM {} r JOIN {} u ON r.job = u.job "
      "WHERE r.job NOT IN {} AND ({} OR if(is_candidate, candidate_trusted, base_trusted)) "
      "ORDER BY {} DESC, r.job DESC, is_candidate DESC LIMIT {}",
      results, snapshot.Runs(), SqlList(excluded), request.with_untrusted(), kDateOfPoint, count);
}

// Those that have the newest `count` points. If the latest jobs have that many, and all earlier
// jobs are of older commits, the earlier files need not be opened.
absl::StatusOr<JobRange> JobsOfNewest(Snapshot& snapshot, const stored::HistoryRequest& request,
                                      const std::vector<int64_t>& series, int64_t count) {
  constexpr int kJobsForPoint = 10;
  ASSIGN_OR_RETURN(const int64_t last_job,
                   snapshot.sql->Number("SELECT coalesce(max(job), 0) FROM " + snapshot.Runs()));
  const JobRange latest{last_job - kJobsForPoint * count};
  if (latest.first <= 1) return JobRange();
  ASSIGN_OR_RETURN(const std::vector<int64_t> found,
                   snapshot.sql->Numbers(fmt::format(
                       "SELECT count(*), coalesce(min(job), 0), coalesce(epoch_us(min(date)), 0) "
                       "FROM (SELECT r.job, {} AS date {})",
                       kDateOfPoint,
                       PointsSql(snapshot, request, ResultsSql(snapshot, series, latest), count))));
  if (found[0] < count) return JobRange();
  ASSIGN_OR_RETURN(
      const int64_t first_job,
      snapshot.sql->Number(fmt::format(
          "SELECT least(min(job), {0}) FROM {1} WHERE job < {0} AND greatest(submitted_at, "
          "base_committed_at, candidate_committed_at) > make_timestamptz({2})",
          found[1], snapshot.Runs(), found[2])));
  return JobRange{first_job};
}

// It gives one row more than the limit.
absl::StatusOr<std::string> PageSql(Snapshot& snapshot, const stored::HistoryRequest& request,
                                    const std::vector<int64_t>& series) {
  const int64_t count = request.limit() + 1;
  std::string results = ResultsSql(snapshot, series);
  if (series.size() == 1) {
    // Only of a table does the planner know how few rows it has. A further page reuses it.
    const std::string table = fmt::format("temp.series_{}", static_cast<uint64_t>(series[0]));
    RETURN_IF_ERROR(
        snapshot.sql->Run(fmt::format("CREATE TEMP TABLE IF NOT EXISTS {} AS {}", table, results)));
    results = table;
  } else if (request.offset() <= kShortPage - count) {
    ASSIGN_OR_RETURN(const JobRange jobs,
                     JobsOfNewest(snapshot, request, series, count + request.offset()));
    results = ResultsSql(snapshot, series, jobs);
  }
  return fmt::format(
      "SELECT r AS result, struct_pack(kind, submitted_at, runner, note, base_ref, base_commit, "
      "base_committed_at, base_subject, base_trusted, candidate_ref, candidate_commit, "
      "candidate_committed_at, candidate_subject, candidate_trusted) AS run {} OFFSET {}",
      PointsSql(snapshot, request, results, count), request.offset());
}

// The points that `is_among` picks get their places in that order.
void OrderSome(stored::History::Line& line, const auto& is_among, const auto& is_before) {
  std::vector<stored::Point*> places;
  std::vector<stored::Point> points;
  for (stored::Point& point : *line.mutable_points()) {
    if (!is_among(point)) continue;
    places.push_back(&point);
    points.push_back(std::move(point));
  }
  std::ranges::stable_sort(points, is_before);
  for (size_t i = 0; i < places.size(); ++i) *places[i] = std::move(points[i]);
}

// A release has no date.
void OrderReleases(stored::History::Line& line) {
  OrderSome(line, IsRelease, [](auto& a, auto& b) { return IsOlderVersion(a.ref(), b.ref()); });
}

// Commits' dates can be equal, or out of order, as after a rebase.
absl::Status PlaceOnBranch(Store& store, Snapshot& snapshot, const Branch& branch,
                           const std::string& project, stored::History& history) {
  int first = INT32_MAX;
  int last = -1;
  for (stored::History::Line& line : *history.mutable_lines()) {
    if (line.series().project() != project) continue;
    for (stored::Point& point : *line.mutable_points()) {
      const std::optional<int> place = branch.PlaceOf(point.commit());
      point.set_is_off_branch(!place && point.has_committed_at() &&
                              !IsFromElsewhere(line.series()));
      if (!place) continue;
      point.set_place(*place);
      if (const auto of_base = branch.PlaceOf(point.base_commit())) point.set_base_place(*of_base);
      first = std::min(first, *place);
      last = std::max(last, *place);
    }
    OrderSome(line, std::mem_fn(&stored::Point::has_place),
              [](auto& a, auto& b) { return a.place() < b.place(); });
  }
  if (last < 0) return absl::OkStatus();
  for (int place = first; place <= last; ++place) {
    if (branch.commits[place].tag.empty()) continue;
    stored::History::Release& release = *history.add_releases();
    release.set_project(project);
    release.set_place(place);
    release.set_tag(branch.commits[place].tag);
  }
  // Up to the head, since the commits after the last point may all have been skipped.
  ASSIGN_OR_RETURN(const auto skips, ReadSkips(store, snapshot, branch, first,
                                               static_cast<int>(branch.commits.size()) - 1));
  history.mutable_skips()->Add(skips.begin(), skips.end());
  return absl::OkStatus();
}

// Nobody can tell which cases an edit to the harness touches. So it breaks no series, and is
// marked.
absl::Status AddMethods(Store& store, stored::History& history) {
  std::set<int64_t> jobs;
  for (const stored::History::Line& line : history.lines()) {
    for (const stored::Point& point : line.points()) jobs.insert(point.job());
  }
  ASSIGN_OR_RETURN(const auto methods,
                   store.Get([&](Tables& tables) { return ArchiveTables(tables).Methods(jobs); }));
  for (stored::History::Line& line : *history.mutable_lines()) {
    std::string before;
    for (stored::Point& point : *line.mutable_points()) {
      const auto found = methods.find(point.job());
      if (found == methods.end()) continue;
      const JobMethod& method = found->second;
      line.set_memory_is_of_work(method.rule >= 2);
      line.set_memory_is_marked(method.rule >= 3);
      point.set_harness(point.has_base_commit() ? method.candidate_harness : method.base_harness);
      point.set_harness_changed(!before.empty() && before != point.harness());
      before = point.harness();
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> CaseNames(Snapshot& snapshot, const std::string& project) {
  return snapshot.sql->Texts(
      fmt::format("SELECT DISTINCT case_name FROM {0} WHERE {1} IN ('', project) ORDER BY 1",
                  snapshot.Stored("series"), SqlText(project)));
}

absl::StatusOr<std::vector<std::string>> ProjectNames(Snapshot& snapshot) {
  return snapshot.sql->Texts("SELECT DISTINCT project FROM " + snapshot.Stored("series") +
                             " ORDER BY 1");
}

absl::StatusOr<stored::History> ReadHistory(Store& store, Snapshot& snapshot, Branches& branches,
                                            const stored::HistoryRequest& request) {
  if (request.limit() < 1 || request.limit() > kMostPoints || request.offset() < 0)
    return BadInput("limit must be from 1 to {}, and offset 0 or more.", kMostPoints);
  ASSIGN_OR_RETURN(const std::vector<stored::Series> series, FindSeries(snapshot, request));
  stored::History history;
  history.set_case_name(request.case_name());
  history.mutable_damage()->Add(snapshot.damage.begin(), snapshot.damage.end());
  for (const int64_t job : ExcludedJobs(snapshot, request.case_name()))
    history.add_excluded_jobs(job);
  std::vector<int64_t> ids(series.size());
  std::ranges::transform(series, ids.begin(), &stored::Series::id);

  std::map<int64_t, stored::History::Line*> lines;
  stored::HistoryRow row;
  int points = 0;
  ASSIGN_OR_RETURN(const std::string page, PageSql(snapshot, request, ids));
  RETURN_IF_ERROR(snapshot.sql->Read(page, row, [&] {
    if (++points > request.limit()) {
      history.set_next_offset(request.offset() + request.limit());
      return absl::OkStatus();
    }
    stored::History::Line*& line = lines[row.result().series()];
    if (line == nullptr) {
      line = history.add_lines();
      *line->mutable_series() =
          *std::ranges::find(series, row.result().series(), &stored::Series::id);
    }
    *line->add_points() = PointOf(row.result(), row.run());
    return absl::OkStatus();
  }));
  for (const auto& [id, line] : lines) {
    std::reverse(line->mutable_points()->pointer_begin(), line->mutable_points()->pointer_end());
    OrderReleases(*line);
  }
  std::set<std::string> projects;
  for (const auto& line : history.lines()) projects.insert(line.series().project());
  for (const std::string& project : projects) {
    if (const auto branch = project.empty() ? nullptr : branches.Of(project))
      RETURN_IF_ERROR(PlaceOnBranch(store, snapshot, *branch, project, history));
  }
  RETURN_IF_ERROR(AddMethods(store, history));
  return history;
}

absl::StatusOr<v1::history::ChangeListing> ListChanges(Dataset& dataset,
                                                       const v1::history::ChangesRequest& request,
                                                       const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(auto listing, dataset.store().Get([&](Tables& tables) {
    return HistoryTables(tables).Changes(request);
  }));
  ASSIGN_OR_RETURN(std::vector<std::string> damage, dataset.DamagedRows());
  // Changes are found in the results, so a lost file can hide one.
  if (const auto manifest = dataset.Current(); manifest.ok()) {
    dataset.SoundParts(**manifest, damage);
  } else {
    damage.push_back(Printable(Message(manifest.status())));
  }
  listing.mutable_damage()->Add(damage.begin(), damage.end());
  if (!listing.changes().empty() || request.case_name().empty()) return listing;
  stored::HistoryRequest series;
  series.set_case_name(request.case_name());
  series.set_project(request.project());
  ASSIGN_OR_RETURN(Snapshot snapshot, dataset.Read(cancelled));
  RETURN_IF_ERROR(FindSeries(snapshot, series).status());
  return listing;
}

}  // namespace bench::archive
