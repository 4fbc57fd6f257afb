#include "controller/archive/job_reader.h"

#include "analysis/rule.h"
#include "base/text.h"
#include "controller/archive/packing.h"
#include "controller/archive/run_rows.h"
#include "controller/jobs/assemble_report.h"
#include "proto/job_state.h"

namespace bench::archive {
namespace {

using enum Tables::Events;

constexpr ptrdiff_t kEventsInPage = 64;

absl::Status Deleted(int64_t job) { return BadInput("job {} was deleted.", job); }

// Nothing if the snapshot has no such job.
absl::StatusOr<std::optional<stored::Record>> ReadRecord(Snapshot& snapshot, int64_t job,
                                                         bool is_log) {
  Sql& sql = *snapshot.sql;
  ASSIGN_OR_RETURN(const auto runs, sql.All<stored::Run>(fmt::format("FROM {} WHERE job = {}",
                                                                     snapshot.Runs(), job)));
  if (runs.empty()) return std::nullopt;
  stored::PackedJob packed;
  *packed.mutable_run() = runs[0];
  RETURN_IF_ERROR(sql.ReadInto(fmt::format("FROM {} WHERE is_log = {} AND job = {} ORDER BY number",
                                           snapshot.Stored("records", {job, job}), is_log, job),
                               *packed.mutable_pieces()));
  if (is_log) return JoinPieces(packed, is_log);
  RETURN_IF_ERROR(sql.ReadInto(
      fmt::format("FROM {} WHERE job = {}", snapshot.Stored("results", {job, job}), job),
      *packed.mutable_results()));
  if (packed.results().empty()) return Unpack(packed);
  std::vector<int64_t> ids;
  for (const stored::Result& result : packed.results()) ids.push_back(result.series());
  RETURN_IF_ERROR(sql.ReadInto(fmt::format("SELECT DISTINCT id, case_name FROM {} WHERE id IN {}",
                                           snapshot.Stored("series"), SqlList(ids)),
                               *packed.mutable_series()));
  return Unpack(packed);
}

}  // namespace

absl::StatusOr<bool> JobReader::ReadInTables(const std::function<void(Tables&, const Job&)>& read) {
  bool is_there = false;
  if (!packed_.empty()) return is_there;
  RETURN_IF_ERROR(dataset_.store().Transact([&](Tables& tables) {
    const std::optional<Job> job = tables.FindJob(job_);
    has_ended_ = !job || job->has_ended();
    first_running_attempt_ = INT32_MAX;
    for (const Part& part : job ? job->parts : std::vector<Part>()) {
      if (part.state == v1::RUNNING)
        first_running_attempt_ = std::min(first_running_attempt_, part.attempt);
    }
    is_there = job && (!has_ended_ || ArchiveTables(tables).IsHot(job_));
    if (has_ended_ && ArchiveTables(tables).IsDeleted(job_)) return Deleted(job_);
    if (is_there) read(tables, *job);
    return absl::OkStatus();
  }));
  return is_there;
}

absl::StatusOr<const stored::Record*> JobReader::Packed(Tables::Events kind) {
  if (packed_.contains(kind)) return &packed_.at(kind);
  ASSIGN_OR_RETURN(Snapshot snapshot, dataset_.Read(cancelled_));
  ASSIGN_OR_RETURN(auto record, ReadRecord(snapshot, job_, kind == kLog));
  if (record) return &(packed_[kind] = *std::move(record));
  RETURN_IF_ERROR(dataset_.CheckPartsOf(job_, *snapshot.manifest));
  if (!snapshot.manifest->has_all_parts && !snapshot.damage.empty()) {
    return absl::DataLossError(
        fmt::format("job {} can't be found. {}", job_, Join(snapshot.damage, " ")));
  }
  ASSIGN_OR_RETURN(const bool was_queued, dataset_.store().Get([&](Tables& tables) {
    return tables.FindJob(job_).has_value();
  }));
  return was_queued ? Deleted(job_) : NoSuchJob(job_);
}

absl::StatusOr<v1::Report> JobReader::FindReport(
    const std::function<v1::Report(Tables&, const Job&)>& in_tables) {
  v1::Report report;
  Job found;
  ASSIGN_OR_RETURN(bool is_in_tables, ReadInTables([&](Tables& tables, const Job& job) {
                     report = in_tables(tables, found = job);
                   }));
  if (is_in_tables && report.is_outline()) {
    RETURN_IF_ERROR(FillOutline(dataset_.store(), found, report));
    // Its events may have gone to the archive meanwhile.
    ASSIGN_OR_RETURN(is_in_tables, ReadInTables([](Tables& /*tables*/, const Job& /*job*/) {}));
  }
  if (is_in_tables) return report;
  ASSIGN_OR_RETURN(const stored::Record* record, Packed(kResults));
  return record->report();
}

absl::StatusOr<v1::Report> JobReader::SavedOrOutline(const v1::JobStatus& status) {
  return FindReport([&](Tables& tables, const Job& job) {
    return IsOpen(status.state()) || !job.has_ended() ? ReportOfStatus(tables, job, status)
                                                      : tables.Report(job.id);
  });
}

absl::StatusOr<v1::Report> JobReader::Report(const v1::ReportRequest& request) {
  const bool is_in_range = request.noise_threshold() >= 0 && request.noise_threshold() < 1 &&
                           request.margin() >= 0 && request.margin() < kMarginLimit;
  if (!is_in_range)
    return BadInput("noise_threshold must be from 0 to below 1, and margin to below {:g}.",
                    kMarginLimit);
  ASSIGN_OR_RETURN(v1::Report report, FindReport([&](Tables& tables, const Job& job) {
                     return job.has_ended() ? tables.Report(job.id, request.as_stored())
                                            : tables.Outline(job);
                   }));
  const v1::Settings original = report.spec().settings();
  v1::Settings asked = original;
  if (request.has_noise_threshold()) asked.set_noise_threshold(request.noise_threshold());
  if (request.has_margin()) SetMargin(request.margin(), asked);
  const bool has_verdicts = report.state() == v1::SUCCEEDED || report.state() == v1::CANCELLED;
  if (has_verdicts && (asked.noise_threshold() != original.noise_threshold() ||
                       MarginOf(asked) != MarginOf(original))) {
    *report.mutable_spec()->mutable_settings() = asked;
    report.clear_cases();
    report.clear_warnings();
    report.clear_builds();
    report.clear_dependency_differences();
    report.clear_checks();
    report.clear_incidents();
    absl::Status read;
    CompleteReport(report, [&] {
      auto events = NextResults();
      read = events.status();
      return std::move(events).value_or(std::vector<v1::Event>());
    });
    RETURN_IF_ERROR(read);
    report.add_warnings(
        fmt::format("These samples were taken for a threshold of {:g}% and a margin of {:g}%. A "
                    "new comparison may settle more.",
                    100 * original.noise_threshold(), 100 * MarginOf(original)));
  }
  RETURN_IF_ERROR(AddNotices(report));
  return report;
}

absl::Status JobReader::AddNotices(v1::Report& report) {
  return dataset_.store().Transact([&](Tables& tables) {
    for (std::string& notice : tables.Notices(job_)) report.add_warnings(std::move(notice));
    if (!report.sent_by().empty()) {
      report.add_warnings(fmt::format(
          "These results were sent with the token {}. No runner measured or signed them.",
          Quote(report.sent_by())));
    }
    for (v1::Attachment& file : ArchiveTables(tables).AttachmentsOf(job_))
      *report.add_attachments() = std::move(file);
    for (const auto& [job, name] : ArchiveTables(tables).ExclusionsOf(job_))
      report.add_excluded_cases(name);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<StoredEvent>> JobReader::EventsAfter(Tables::Events kind, int attempt,
                                                                int64_t sequence) {
  std::vector<StoredEvent> page;
  ASSIGN_OR_RETURN(const bool is_in_tables, ReadInTables([&](Tables& tables, const Job& job) {
                     page = tables.EventsAfter(job.id, kind, attempt, sequence);
                   }));
  if (is_in_tables) return page;
  ASSIGN_OR_RETURN(const stored::Record* record, Packed(kind));
  const auto& entries = record->entries();
  auto entry = std::ranges::upper_bound(
      entries, std::pair(attempt, sequence), {},
      [](const auto& other) { return std::pair(other.attempt(), other.event().sequence()); });
  for (; entry != entries.end() && std::ssize(page) < kEventsInPage; ++entry)
    page.push_back({entry->attempt(), entry->event()});
  return page;
}

absl::StatusOr<Job> JobReader::FindJob() {
  return dataset_.store().Get([&](Tables& tables) { return tables.FindJob(job_).value_or(Job()); });
}

absl::StatusOr<std::vector<v1::Event>> JobReader::NextResults() {
  if (!attempts_to_read_) {
    ASSIGN_OR_RETURN(const Job job, FindJob());
    attempts_to_read_.emplace();
    for (const Part& part : job.parts) {
      // As in the report, a part that waits for another attempt has left the last one behind.
      if (part.state != v1::QUEUED || part.attempt == 0) attempts_to_read_->push_back(part.attempt);
    }
  }
  std::vector<v1::Event> events;
  for (; !attempts_to_read_->empty(); attempts_to_read_->pop_front(), sequence_read_ = 0) {
    const int attempt = attempts_to_read_->front();
    ASSIGN_OR_RETURN(std::vector<StoredEvent> page, EventsAfter(kResults, attempt, sequence_read_));
    for (StoredEvent& stored : page) {
      if (stored.attempt == attempt)
        sequence_read_ = events.emplace_back(std::move(stored.event)).sequence();
    }
    if (!events.empty()) break;
  }
  return events;
}

absl::StatusOr<std::vector<std::string>> JobReader::LastLogLines(size_t most) {
  ASSIGN_OR_RETURN(const Job job, FindJob());
  const int attempt = job.Lead().attempt;
  std::vector<std::string> lines;
  for (int64_t sequence = 0;;) {
    const auto read = EventsAfter(kLog, attempt, sequence);
    if (absl::IsDataLoss(read.status())) return std::vector{Message(read.status())};
    ASSIGN_OR_RETURN(const auto page, read);
    if (page.empty() || page[0].attempt != attempt) return lines;
    for (const StoredEvent& stored : page) {
      if (stored.attempt != attempt) break;
      std::ranges::move(Split(stored.event.log(), '\n'), std::back_inserter(lines));
      sequence = stored.event.sequence();
    }
    lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(most, lines.size())));
  }
}

absl::StatusOr<const v1::CaseReport*> CaseOfJob(const v1::Report& report, const std::string& name) {
  std::vector<std::string> names;
  for (const v1::CaseReport& judged : report.cases()) {
    if (judged.name() == name) return &judged;
    names.push_back(judged.name());
  }
  return BadInput("job {0} has no case {1}.{2} `benchctl report {0} --all-cases` lists its cases.",
                  report.job(), Quote(name), Suggestion(name, names));
}

}  // namespace bench::archive
