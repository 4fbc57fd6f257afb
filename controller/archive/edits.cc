#include "controller/archive/edits.h"

#include "base/text.h"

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
  return dataset.store().Get(
      [&](Tables& tables) { return ArchiveTables(tables).AddEdit(amendment); });
}

}  // namespace bench::archive
