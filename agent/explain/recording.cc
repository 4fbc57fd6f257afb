#include "agent/explain/recording.h"

#include "base/folders.h"
#include "base/text.h"
#include "security/sandbox/script.h"

namespace bench {
namespace {

constexpr size_t kMostBytesOfTimelines = 256 * kMiB;

fs::path HookLibrary() {
  return ProgramFolder().parent_path() / "lib/delta-bench/libbench-hook.so";
}

std::string PerfSeconds(int64_t nanoseconds) {
  return fmt::format("{}.{:09}", nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000);
}

}  // namespace

absl::StatusOr<Recording> Recording::Create(TemporaryFolder folder, const Sampling& sampling) {
  if (!Exists(HookLibrary()))
    return Failure("{} is missing. Install Delta Bench again.", HookLibrary().string());
  Recording recording(std::move(folder), sampling);
  RETURN_IF_ERROR(MakeFolders(recording.Timelines()));
  return recording;
}

std::string Recording::Instrument(Sandbox& sandbox) {
  sandbox.folders.push_back({"BENCH_HOOK", HookLibrary()});
  sandbox_ = sandbox;
  sandbox.folders.push_back({"BENCH_STACKS", Timelines(), true});
  sandbox.limits.wants_small_pages = sampling_.of_page_faults;
  sandbox.limits.wants_peak = false;
  sandbox.wrapper = PerfRecord(sampling_, Data());
  return R"(export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$BENCH_HOOK"; )";
}

StackReader Recording::NewReader() const {
  StackReader::Sources sources;
  sources.timeline = [this, room = kMostBytesOfTimelines](const std::string& name) mutable {
    // A link that the harness has made could lead anywhere on this machine.
    std::error_code ignored;
    if (!fs::is_regular_file(fs::symlink_status(Timelines() / name, ignored))) return std::string();
    std::string text = ReadFile(Timelines() / name, room).value_or("");
    room -= text.size();
    return text;
  };
  for (const SharedFolder& folder : sandbox_.folders) {
    sources.folders.push_back(InsidePath(sandbox_, folder));
    if (folder.variable == "BENCH_ADAPTER") sources.adapter_folder = sources.folders.back();
  }
  return StackReader(std::move(sources));
}

absl::StatusOr<ProcessSamples> Recording::Read(const JobContext& job,
                                               const std::vector<Span>& spans) const {
  Sandbox sandbox{.isolated = sandbox_.isolated,
                  .folders = sandbox_.folders,
                  .toolchains = sandbox_.toolchains,
                  .variables = {{"PERF_CONFIG", "/dev/null"}},
                  .limits = sandbox_.limits,
                  .mounts = sandbox_.mounts,
                  .hidden = sandbox_.hidden};
  sandbox.folders.push_back({"BENCH_SAMPLES", Data()});
  sandbox.limits.wants_peak = sandbox.limits.wants_usage = false;

  std::vector<std::string> times;
  times.reserve(spans.size());
  for (const auto& [start, stop] : spans)
    times.push_back(PerfSeconds(start) + "," + PerfSeconds(stop));
  // perf's own demangler does not know Rust's newer scheme.
  const Script script{
      "reading the samples",
      "bash -o pipefail -c",
      {R"(perf script --force --input="$BENCH_SAMPLES" --fields=comm,pid,time,ip,sym,dso --ns )"
       R"(--no-inline --no-demangle --show-lost-events --show-task-events --time="$0" )"
       R"(| c++filt -p -i)",
       Join(times, " ")},
      job.settings().step_timeout_seconds()};

  StackReader reader = NewReader();
  RETURN_IF_ERROR(
      RunScript(sandbox, script, job.cancelled, [&](const SandboxedProcess::Line& line) {
        if (!line.is_error) reader.Take(line.text);
        return absl::OkStatus();
      }));
  return std::move(reader).Finish();
}

}  // namespace bench
