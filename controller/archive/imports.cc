#include "controller/archive/imports.h"

#include <absl/time/civil_time.h>

#include <cmath>

#include "analysis/attempt_record.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/utc.h"
#include "controller/archive/run_rows.h"
#include "controller/archive/samples.h"
#include "report/archive_report.h"

namespace bench::archive {
namespace {

using stored::ImportedRun;

// The names of a machine's facts in a report are those of a result file's context.
std::string ContextField(const ImportedRun& run, const std::string& name) {
  return run.context().contains(name) ? PrintableLine(run.context().at(name)) : "";
}

absl::StatusOr<absl::Time> CreationTime(const ImportedRun& run) {
  const std::string text = ContextField(run, "created_at");
  absl::Time time;
  if (absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) && time >= absl::UnixEpoch() &&
      time < absl::FromCivil(absl::CivilYear(10000), absl::UTCTimeZone())) {
    return time;
  }
  return BadInput(
      "context.created_at must be a time from 1970 on with its zone, such as "
      "2026-02-28T10:00:00Z, but is {}.",
      text.empty() ? "missing" : Quote(text));
}

absl::Status CheckCases(const ImportedRun& run) {
  const auto is_sound = [](const v1::Sample& sample) {
    return sample.elapsed_ms() > 0 && std::isfinite(sample.elapsed_ms()) &&
           std::all_of(sample.metrics().begin(), sample.metrics().end(),
                       [](const auto& metric) { return std::isfinite(metric.second); });
  };
  for (int i = 0; i < run.cases_size(); ++i) {
    const ImportedRun::Case& listed = run.cases(i);
    if (i > 0 && listed.name() <= run.cases(i - 1).name())
      return BadInput("the cases must be in the order of their names, each once.");
    if (PrintableLine(listed.name()) != listed.name())
      return BadInput("the case {} has a control character in its name.", Quote(listed.name()));
    if (!std::ranges::all_of(listed.samples(), is_sound))
      return BadInput("the case {} has a sample that is no time.", Quote(listed.name()));
  }
  return absl::OkStatus();
}

v1::Report Outline(const ImportedRun& run, absl::Time created) {
  v1::Report report;
  report.set_state(v1::SUCCEEDED);
  report.set_submitted_at(UtcTextWithMicroseconds(created));
  report.set_runner(ContextField(run, "host"));
  report.mutable_machine()->set_host(report.runner());
  for (const auto& [name, unused] : run.context()) {
    if (name != "host")
      (*report.mutable_machine()->mutable_facts())[name] = ContextField(run, name);
  }
  v1::JobSpec& spec = *report.mutable_spec();
  spec.set_kind(v1::RUN);
  spec.set_project(PrintableLine(run.project()));
  spec.mutable_base()->set_ref(ContextField(run, "label"));
  spec.mutable_base()->set_commit(ContextField(run, "git_sha"));
  spec.mutable_base()->set_trusted(true);
  spec.mutable_settings()->set_suite(ContextField(run, "suite"));
  spec.mutable_settings()->set_scale(Lowercase(ContextField(run, "scale")));
  if (const std::string storage = ContextField(run, "storage"); storage != "local")
    spec.mutable_settings()->set_storage_backend(storage);
  spec.mutable_settings()->set_max_pairs(1);
  return report;
}

stored::PackedJob PackImport(const ImportedRun& run, v1::Report outline) {
  stored::PackedJob packed;
  DescribeJob(outline, packed);
  const bool is_sent = !outline.sent_by().empty();
  packed.mutable_run()->set_summary((is_sent ? "Received " : "Imported ") +
                                    Count(run.cases_size(), "case") + ".");
  if (!is_sent) {
    packed.mutable_run()->set_kind("import");
    // Its cases do other work than ours of the same names, so the two are never one series.
    packed.mutable_common()->set_fixtures(kImportedFixtures);
  }
  for (const ImportedRun::Case& listed : run.cases()) {
    stored::Series& series = *packed.add_series();
    series.set_suite(outline.spec().settings().suite());
    series.set_case_name(listed.name());
    series.set_id(SeriesId(packed.common(), series, /*rule=*/0));
    stored::Result& result = *packed.add_results();
    result.set_series(series.id());
    result.set_job(outline.job());
    result.set_status(listed.has_failure() ? "failed" : "measured");
    result.set_message(Printable(listed.failure()));
    v1::Process process;
    *process.mutable_samples() = listed.samples();
    PackProcesses(listed.samples().empty() ? std::vector<const v1::Process*>()
                                           : std::vector<const v1::Process*>{&process},
                  result);
  }
  stored::Record record;
  record.set_form(stored::Record::IMPORTED);
  *record.mutable_report() = std::move(outline);
  AddPieces(record, /*is_log=*/false, packed);
  Seal(packed);
  return packed;
}

// A refusal is bad input.
absl::Status ImportOne(Store& store, const ImportedRun& run, absl::Time now,
                       stored::ImportReceipts::Receipt& receipt) {
  ASSIGN_OR_RETURN(const absl::Time created, CreationTime(run));
  ASSIGN_OR_RETURN(const PackAs pack, PackerOfImport(run, /*sender=*/""));
  const std::string key = ContentKey({run.project(), ContextField(run, "label"),
                                      ContextField(run, "suite"), ContextField(run, "git_sha"),
                                      ContextField(run, "host"), UtcTextWithMicroseconds(created)});
  ASSIGN_OR_RETURN(const Receipt stored,
                   StoreOnce(store, key, ContentKey({CanonicalBytes(run)}), pack, now));
  receipt.set_job(stored.job);
  receipt.set_is_new(stored.is_new);
  if (!stored.conflicts) return absl::OkStatus();
  return BadInput(
      "it conflicts with job {}, which has the same label, suite, commit, host and time, but other "
      "content. If it is another run, give it another label.",
      stored.job);
}

}  // namespace

absl::StatusOr<PackAs> PackerOfImport(ImportedRun run, const std::string& sender) {
  ASSIGN_OR_RETURN(const absl::Time created, CreationTime(run));
  RETURN_IF_ERROR(CheckCases(run));
  v1::Report outline = Outline(run, created);
  outline.set_sent_by(sender);
  if (!sender.empty()) outline.clear_runner();  // Its host may have a runner's name.
  return [run = std::move(run), outline = std::move(outline)](int64_t job) mutable {
    outline.set_job(job);
    return PackImport(run, outline);
  };
}

absl::StatusOr<Receipt> StoreOnce(Store& store, const std::string& key, const std::string& digest,
                                  const PackAs& pack, absl::Time now) {
  std::optional<ImportReceipt> known;
  const auto is_known = [&](Tables& tables) {
    return (known = ArchiveTables(tables).FindImport(key)).has_value();
  };
  ASSIGN_OR_RETURN(const int64_t job, store.Get([&](Tables& tables) {
    return is_known(tables) ? 0 : tables.NewJobId();
  }));
  if (!known) {
    const stored::PackedJob packed = pack(job);
    RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
      if (is_known(tables)) return absl::OkStatus();
      ArchiveTables(tables).AddPacked(packed, now);
      ArchiveTables(tables).AddImport(key, {job, digest});
      return absl::OkStatus();
    }));
  }
  return known ? Receipt{known->job, false, known->digest != digest} : Receipt{job, true};
}

absl::StatusOr<stored::ImportReceipts> Import(Store& store, const stored::ImportRequest& request,
                                              absl::Time now) {
  stored::ImportReceipts receipts;
  for (const ImportedRun& run : request.runs()) {
    auto& receipt = *receipts.add_receipts();
    const absl::Status imported = ImportOne(store, run, now, receipt);
    if (!imported.ok() && !absl::IsInvalidArgument(imported)) return imported;
    receipt.set_refusal(Message(imported));
  }
  return receipts;
}

stored::Record RestoreImport(stored::Record record, const stored::PackedJob& packed) {
  std::map<int64_t, std::string> names;
  for (const stored::Series& series : packed.series()) names[series.id()] = series.case_name();
  std::map<std::string, const stored::Result*> results;
  for (const stored::Result& result : packed.results())
    results[names.at(result.series())] = &result;

  const auto add_event = [&]() -> v1::Event& {
    v1::Event& event = *record.add_entries()->mutable_event();
    event.set_sequence(record.entries_size());
    return event;
  };
  v1::CaseList& selection = *add_event().mutable_selection();
  for (const auto& [name, result] : results) {
    v1::Case& listed = *selection.add_cases();
    listed.set_suite(record.report().spec().settings().suite());
    listed.set_name(name);
    for (v1::Process& process : UnpackProcesses(*result)) {
      v1::Pair& pair = *add_event().mutable_pair();
      pair.set_case_name(name);
      *pair.mutable_base() = std::move(process);
    }
    if (result->status() != "failed") continue;
    v1::CaseTrials& trials = *add_event().mutable_trials();
    trials.set_case_name(name);
    trials.mutable_base()->set_result(v1::Trial::FAILED);
    trials.mutable_base()->set_message("failed: " + result->message());
  }
  AttemptRecord attempt(*record.mutable_report());
  for (const stored::Record::Entry& entry : record.entries()) attempt.Add(entry.event());
  attempt.AddCases();
  record.mutable_report()->clear_first_pair_seconds();
  record.set_form(stored::Record::WHOLE);
  return record;
}

}  // namespace bench::archive
