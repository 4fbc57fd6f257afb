#include "controller/archive/edits.h"

#include "base/text.h"
#include "controller/archive/job_reader.h"
#include "proto/job_state.h"

namespace bench::archive {
namespace {

constexpr size_t kMaxTextBytes = 4000;

absl::Status CheckFields(const stored::Amendment& amendment, const stored::Run& run) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  const auto* reflection = stored::Amendment::GetReflection();
  reflection->ListFields(amendment, &fields);
  for (const auto* field : fields) {
    if (field->name().starts_with("candidate_") && !run.has_candidate_ref())
      return BadInput("job {} has no candidate. Leave out --side.", run.job());
    if (field->type() != google::protobuf::FieldDescriptor::TYPE_STRING) continue;
    const std::string text = reflection->GetString(amendment, field);
    if (text.size() > kMaxTextBytes || Printable(text) != text)
      return BadInput("the {} must be printable text of up to {} bytes.", field->name(),
                      kMaxTextBytes);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int64_t> Amend(Dataset& dataset, const stored::AmendRequest& request,
                              const Cancelled& cancelled) {
  const stored::Amendment& amendment = request.amendment();
  const int64_t job = amendment.job();
  const std::lock_guard lock(dataset.editor());
  ASSIGN_OR_RETURN(const Snapshot snapshot, dataset.Read(cancelled));
  ASSIGN_OR_RETURN(const auto runs, snapshot.sql->All<stored::Run>(fmt::format(
                                        "FROM {} WHERE job = {}", snapshot.Runs(), job)));
  if (!runs.empty()) {
    RETURN_IF_ERROR(CheckProject(job, runs[0].project(), request.project()));
    RETURN_IF_ERROR(CheckFields(amendment, runs[0]));
  } else if (const absl::Status lost = dataset.CheckPartsOf(job, *snapshot.manifest); lost.ok()) {
    return BadInput("there is no job {} that has ended. It may be running, or deleted.", job);
  } else {
    // The deletion waits for the file. It must not fall on a job that is still under way.
    ASSIGN_OR_RETURN(const auto queued,
                     dataset.store().Get([&](Tables& tables) { return tables.FindJob(job); }));
    if (!amendment.deleted() || (queued && !queued->has_ended())) return lost;
    if (queued) RETURN_IF_ERROR(CheckProject(job, queued->project, request.project()));
  }
  ASSIGN_OR_RETURN(const int64_t version, dataset.store().Get([&](Tables& tables) {
    return ArchiveTables(tables).AddEdit(amendment);
  }));
  if (amendment.deleted()) RETURN_IF_ERROR(dataset.attachments().Tidy());
  return version;
}

absl::Status Exclude(Dataset& dataset, const stored::ExcludeRequest& request,
                     const Cancelled& cancelled) {
  const int64_t job = request.job();
  ASSIGN_OR_RETURN(const v1::Report report, JobReader(dataset, job, cancelled).Report());
  RETURN_IF_ERROR(CheckProject(job, report.spec().project(), request.project()));
  if (IsOpen(report.state()))
    return BadInput("job {0} has not ended. To wait for it, run: benchctl watch {0}", job);
  RETURN_IF_ERROR(CaseOfJob(report, request.case_name()).status());
  return dataset.store().Transact([&](Tables& tables) {
    ArchiveTables(tables).Exclude(job, request.case_name(), !request.puts_back());
    return absl::OkStatus();
  });
}

absl::Status Attach(Dataset& dataset, const stored::AttachRequest& request,
                    const Cancelled& cancelled) {
  const std::lock_guard lock(dataset.editor());
  RETURN_IF_ERROR(JobReader(dataset, request.job(), cancelled).Report().status());
  return dataset.attachments().Attach(request.job(), request.name(), request.data());
}

}  // namespace bench::archive
