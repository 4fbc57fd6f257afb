#include "agent/store/store_server.h"

#include "agent/build/archives.h"
#include "base/digest.h"
#include "security/sandbox/script.h"

namespace bench {
namespace {

absl::Status FetchProgram(const JobContext& job, Sandbox sandbox, const fs::path& folder) {
  job.journal.SetProgress("fetching an S3 server", "");
  sandbox.folders.insert(sandbox.folders.begin(), {"BENCH_DEPS", folder, true});
  const Script fetch{"fetching an S3 server",
                     job.spec.store_server().fetch(),
                     {},
                     job.settings().step_timeout_seconds()};
  const absl::Status fetched = RunScript(sandbox, fetch, job.cancelled, [&](const auto& line) {
    job.journal.Log("store", line.text);
    return absl::OkStatus();
  });
  // It is not the fault of the code under test.
  return absl::IsFailedPrecondition(fetched) ? Outage("{}", Message(fetched)) : fetched;
}

// Its first line on standard output. It prints nothing after that.
absl::StatusOr<std::string> AwaitEndpoint(const JobContext& job, SandboxedProcess& process) {
  constexpr double kSecondsToStart = 300;
  OutputTail tail(12, /*is_confined=*/false);
  while (true) {
    ASSIGN_OR_RETURN(const auto line, process.ReadLine(kSecondsToStart, job.cancelled));
    if (!line) return Outage("{}", tail.Explain("the S3 server did not start"));
    if (!line->is_error) return line->text;
    tail.Add(line->text);
  }
}

}  // namespace

absl::StatusOr<StoreServer> StoreServer::Start(const JobContext& job, const Cache& cache) {
  const std::string& tree = job.spec.store_server().files_tree();
  ASSIGN_OR_RETURN(const fs::path files, cache.FindOrMake("files", tree, [&](auto& folder) {
    return Archives(job, cache, {}).Unpack(tree, folder);
  }));
  Sandbox sandbox{.isolated = !job.settings().no_sandbox(),
                  .network = true,
                  .folders = {{"BENCH_FILES", files}}};
  ASSIGN_OR_RETURN(const fs::path program, cache.FindOrMake("deps", tree, [&](auto& folder) {
    return FetchProgram(job, sandbox, folder);
  }));

  job.journal.SetProgress("starting an S3 server", "");
  ASSIGN_OR_RETURN(TemporaryFolder data, cache.NewFolder());
  sandbox.folders.insert(sandbox.folders.begin(),
                         {{"BENCH_SCRATCH", data.path(), true}, {"BENCH_DEPS", program}});
  sandbox.variables = {{"AWS_ACCESS_KEY_ID", "delta-bench-job"},
                       {"AWS_SECRET_ACCESS_KEY", RandomKey()}};
  ASSIGN_OR_RETURN(auto process,
                   SandboxedProcess::Start(sandbox, job.spec.store_server().harness(), {}));
  ASSIGN_OR_RETURN(const std::string endpoint, AwaitEndpoint(job, *process));
  StorageOptions options;
  for (const auto& [name, value] : sandbox.variables) options.Set(name, value);
  options.Set("AWS_ENDPOINT_URL", endpoint);
  options.Set("AWS_REGION", "us-east-1");
  // Releases before 1.0 commit safely only when they are told that the store can.
  options.Set("conditional_put", "etag");
  options.Set("table_root", "s3://tables");
  return StoreServer{std::move(options), std::move(data), std::move(process)};
}

}  // namespace bench
