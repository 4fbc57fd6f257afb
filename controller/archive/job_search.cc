#include "controller/archive/job_search.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include "base/text.h"
#include "controller/archive/run_rows.h"

namespace bench::archive {
namespace {

constexpr size_t kMostWords = 8;
constexpr size_t kMostOpenJobsSearched = 1000;
constexpr size_t kShortestCommit = 4;

// The newest of them, as the archive would describe them.
std::vector<stored::Run> OpenRuns(Tables& tables) {
  std::vector<Job> jobs = tables.OpenJobs();
  std::ranges::sort(jobs, std::greater(), &Job::id);
  jobs.resize(std::min(jobs.size(), kMostOpenJobsSearched));
  std::vector<stored::Run> runs;
  for (const Job& job : jobs) {
    stored::PackedJob packed;
    DescribeJob(tables.Outline(job), packed);
    runs.emplace_back(packed.run()).clear_summary();
  }
  return runs;
}

// A number is a pull request's, a job's, a branch's whole name, or the start of a commit.
std::string ConditionFor(const std::string& word, const std::vector<int64_t>& of_owner) {
  std::vector<std::string> ways = {"state = " + SqlText(word)};
  const std::string number(absl::StripPrefix(absl::StripPrefix(word, "pr:"), "#"));
  const bool is_number = !number.empty() && std::ranges::all_of(number, absl::ascii_isdigit);
  if (is_number) ways.push_back("lower(candidate_ref) = " + SqlText("pr:" + number));
  if (is_number && number == word)
    ways.push_back(SqlText(word) + " IN (CAST(job AS TEXT), base_ref, candidate_ref)");
  if (word.size() >= kShortestCommit) {
    ways.push_back(fmt::format(
        "starts_with(base_commit, {0}) OR starts_with(candidate_commit, {0})", SqlText(word)));
  }
  if (!is_number) {
    ways.push_back(
        fmt::format("contains(lower(concat_ws(' ', project, base_ref, candidate_ref, "
                    "candidate_subject, runner, "
                    "note)), lower({}))",
                    SqlText(word)));
    if (!of_owner.empty()) ways.push_back("job IN " + SqlList(of_owner));
  }
  if (word == "regressed") ways.emplace_back("regressions > 0");
  return "(" + Join(ways, " OR ") + ")";
}

// From FROM on.
absl::StatusOr<std::string> FoundSql(Store& store, Snapshot& snapshot,
                                     const stored::RunsRequest& request) {
  const std::vector<std::string> words = Split(Lowercase(request.text()), ' ');
  if (words.size() > kMostWords)
    return absl::OutOfRangeError(fmt::format("a search may have up to {} words.", kMostWords));
  std::string condition =
      request.project().empty() ? "true" : "project = " + SqlText(request.project());
  std::vector<stored::Run> open;
  if (!words.empty() || request.with_open()) {
    RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
      for (const std::string& word : words) {
        const std::string person(absl::StripPrefix(word, "@"));
        condition += " AND " + ConditionFor(word, tables.JobsOfOwner(person));
      }
      if (request.with_open()) open = OpenRuns(tables);
      return absl::OkStatus();
    }));
  }
  if (open.empty()) return fmt::format("FROM {} WHERE {}", snapshot.Runs(), condition);
  std::vector<const Row*> rows(open.size());
  std::ranges::transform(open, rows.begin(), [](const stored::Run& run) { return &run; });
  RETURN_IF_ERROR(snapshot.sql->CreateTable("temp.open_runs", stored::Run()));
  RETURN_IF_ERROR(snapshot.sql->Append("temp.open_runs", rows));
  return fmt::format("FROM (FROM {} UNION ALL FROM temp.open_runs) WHERE {}", snapshot.Runs(),
                     condition);
}

}  // namespace

absl::StatusOr<stored::RunListing> ListRuns(Store& store, Snapshot& snapshot,
                                            const stored::RunsRequest& request) {
  if (request.limit() < 1 || request.limit() > kMostRuns)
    return BadInput("limit must be from 1 to {}.", kMostRuns);
  ASSIGN_OR_RETURN(const std::string found, FoundSql(store, snapshot, request));
  int64_t before = request.before_job() > 0 ? request.before_job() : INT64_MAX;
  if (request.after_job() > 0) {
    ASSIGN_OR_RETURN(const std::vector<int64_t> newer,
                     snapshot.sql->Numbers(
                         fmt::format("SELECT job {} AND job > {} ORDER BY job LIMIT 1 OFFSET {}",
                                     found, request.after_job(), request.limit())));
    before = newer.empty() ? INT64_MAX : newer[0];
  }
  ASSIGN_OR_RETURN(auto runs, snapshot.sql->All<stored::Run>(
                                  fmt::format("{} AND job < {} ORDER BY job DESC LIMIT {}", found,
                                              before, request.limit() + 1)));
  stored::RunListing listing;
  listing.mutable_damage()->Add(snapshot.damage.begin(), snapshot.damage.end());
  if (std::ssize(runs) > request.limit()) {
    runs.pop_back();
    listing.set_next_before(runs.back().job());
  }
  if (before != INT64_MAX) listing.set_newest_job(runs.empty() ? before - 1 : runs.front().job());
  std::vector<int64_t> jobs(runs.size());
  std::ranges::transform(runs, jobs.begin(), &stored::Run::job);
  ASSIGN_OR_RETURN(auto owners, store.Get([&](Tables& tables) { return tables.Owners(jobs); }));
  for (stored::Run& run : runs) {
    listing.add_owners(owners[run.job()]);
    *listing.add_runs() = std::move(run);
  }
  return listing;
}

}  // namespace bench::archive
