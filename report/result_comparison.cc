#include <set>

#include "base/text.h"
#include "report/result_file.h"

namespace bench {
namespace {

std::string ContextField(const ResultFile& file, const std::string& name) {
  const auto found = file.context.find(name);
  return found == file.context.end() ? "" : found->second;
}

// Those of `fields` that both files have, with different values.
std::string Differences(const ResultFile& base, const ResultFile& candidate,
                        std::initializer_list<const char*> fields) {
  std::vector<std::string> parts;
  for (const char* field : fields) {
    const std::string ours = ContextField(base, field);
    const std::string theirs = ContextField(candidate, field);
    if (ours.empty() || theirs.empty() || ours == theirs) continue;
    parts.push_back(fmt::format("{} ({} against {})", field, Quote(ours), Quote(theirs)));
  }
  return Join(parts, ", ");
}

const UnpairedCase* Find(const ResultFile& file, const std::string& name) {
  const auto found = file.cases.find(name);
  return found == file.cases.end() ? nullptr : &found->second;
}

void NameSide(const ResultFile& file, v1::Side& side) {
  side.set_ref(ContextField(file, "label"));
  side.set_commit(ContextField(file, "git_sha"));
}

}  // namespace

absl::StatusOr<v1::Report> CompareResultFiles(const fs::path& base_file,
                                              const fs::path& candidate_file, double threshold) {
  ASSIGN_OR_RETURN(const ResultFile base, ResultFile::Read(base_file));
  ASSIGN_OR_RETURN(const ResultFile candidate, ResultFile::Read(candidate_file));
  if (!Differences(base, candidate, {"scale"}).empty()) {
    return BadInput(
        "{} and {} differ in {}, so they did not do the same work. Run both at one scale.",
        base_file.string(), candidate_file.string(),
        Differences(base, candidate, {"scale", "host", "cpu_model"}));
  }
  if (const std::string storage = Differences(base, candidate, {"storage"}); !storage.empty()) {
    return BadInput("{} and {} differ in {}. Run both on one kind of storage.", base_file.string(),
                    candidate_file.string(), storage);
  }

  v1::Report report;
  report.set_state(v1::SUCCEEDED);
  report.set_runner(ContextField(base, "host"));
  NameSide(base, *report.mutable_spec()->mutable_base());
  NameSide(candidate, *report.mutable_spec()->mutable_candidate());
  report.mutable_spec()->mutable_settings()->set_scale(ContextField(base, "scale"));
  report.mutable_spec()->mutable_settings()->set_noise_threshold(threshold);
  report.add_warnings(
      "These runs are not paired, and each label rests on one fastest sample. At 5% noise, that "
      "calls about 3 unchanged cases in 10 faster or slower. For a verdict to merge on, use "
      "benchctl compare.");

  // Hosts with other names count as alike if they are known to have the same processor.
  const bool knows_cpus =
      !ContextField(base, "cpu_model").empty() && !ContextField(candidate, "cpu_model").empty();
  const bool like_machines =
      Differences(base, candidate, {knows_cpus ? "cpu_model" : "host"}).empty();
  if (const std::string differences = Differences(base, candidate, {"host", "cpu_model", "kernel"});
      !differences.empty()) {
    report.add_warnings(
        fmt::format("The machines differ in {}, so {}. Measure both sides on one.", differences,
                    like_machines ? "a change may be theirs" : "the times are not comparable"));
  }
  // Every release of Delta Bench writes that field, and delta-rs-benchmarking does not.
  const bool like_work = base.context.contains("storage") == candidate.context.contains("storage");
  if (!like_work) {
    report.add_warnings(
        "Only one file is Delta Bench's, as context.storage shows. Its cases do other work than "
        "those of delta-rs-benchmarking, so the times are not comparable. Measure both sides with "
        "benchctl.");
  }
  if (const size_t rejected = base.rejected_samples + candidate.rejected_samples; rejected > 0) {
    report.add_warnings(
        fmt::format("Rejected: {} whose elapsed_ms is zero or less.", Count(rejected, "sample")));
  }

  std::set<std::string> names;
  for (const ResultFile* file : {&base, &candidate}) {
    for (const auto& [name, unused] : file->cases) names.insert(name);
  }
  for (const std::string& name : names) {
    v1::CaseReport& judged = *report.add_cases() = JudgeUnpaired(
        Find(base, name), Find(candidate, name), threshold, like_machines && like_work);
    if (const std::string suite = ContextField(base, "suite"); suite != "all")
      judged.set_suite(suite);
  }
  return report;
}

}  // namespace bench
