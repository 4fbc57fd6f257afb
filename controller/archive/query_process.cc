#include "controller/archive/query_process.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <semaphore>
#include <thread>

#include "base/digest.h"
#include "base/stopwatch.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "controller/archive/hot_rows.h"
#include "controller/archive/user_query.h"

namespace bench::archive {
namespace {

constexpr size_t kMaxQueryBytes = 64 << 10;
constexpr double kMostQuerySeconds = 600;
constexpr int kMostQueriesAtOnce = 4;
// Of the memory. DuckDB spills what it counts beyond this, and the rest is for what it does not.
constexpr double kShareThatDuckCounts = 0.7;

absl::StatusOr<stored::QueryTask> TaskFor(Dataset& dataset, const Snapshot& snapshot) {
  stored::QueryTask task;
  task.set_folder(dataset.folder().path());
  task.set_dataset(snapshot.manifest->dataset);
  task.set_spill(snapshot.manifest->Spill() + "/query-" + RandomKey());
  task.set_threads(dataset.settings().threads);
  task.set_memory_bytes(dataset.settings().memory_bytes);
  task.set_spill_bytes(dataset.settings().spill_bytes);
  for (const stored::Part* part : snapshot.parts) *task.add_parts() = *part;
  for (const auto& [version, edit] : snapshot.edits) *task.add_edits() = edit;
  RETURN_IF_ERROR(snapshot.sql->ReadInto("FROM hot_runs", *task.mutable_runs()));
  RETURN_IF_ERROR(snapshot.sql->ReadInto("FROM hot_series", *task.mutable_series()));
  RETURN_IF_ERROR(snapshot.sql->ReadInto("FROM hot_results", *task.mutable_results()));
  return task;
}

int EndWith(const absl::Status& status) {
  std::cerr << Message(status) << std::flush;
  return status.raw_code();
}

int64_t ResidentBytes() {
  int64_t all_pages = 0;
  int64_t resident_pages = 0;
  int64_t pages_of_files = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages >> pages_of_files;
  return (resident_pages - pages_of_files) * sysconf(_SC_PAGESIZE);
}

// A limit on the address space would count what the allocator has only reserved.
void EndAbove(int64_t bytes) {
  std::thread([bytes] {
    while (ResidentBytes() <= bytes) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    _exit(EndWith(Failure(
        "the query needed over {:g} GB of memory. Ask for less, or raise archive_memory_gb.",
        static_cast<double>(bytes) / 1e9)));
  }).detach();
}

absl::Status AppendAll(Sql& sql, const std::string& table, const auto& rows) {
  std::vector<const Row*> pointers;
  for (const Row& row : rows) pointers.push_back(&row);
  return sql.Append(table, pointers);
}

absl::Status RunTask() {
  stored::QueryTask task;
  if (!task.ParseFromFileDescriptor(STDIN_FILENO))
    return BadInput("only the controller can start a query's process.");
  EndAbove(task.memory_bytes());

  Folder folder(task.folder());
  std::unique_ptr<Engine> engine;
  Snapshot snapshot;
  snapshot.manifest = std::make_shared<Manifest>(
      task.dataset(), 0, std::vector(task.parts().begin(), task.parts().end()));
  ASSIGN_OR_RETURN(snapshot.alias, folder.Alias());
  std::vector<std::string> files;
  for (const stored::Part& part : snapshot.manifest->parts) {
    snapshot.parts.push_back(&part);
    for (const stored::File& file : part.files())
      files.push_back(snapshot.alias + snapshot.manifest->PathOf(part, file));
  }
  for (const stored::Amendment& edit : task.edits())
    snapshot.edits.emplace(snapshot.edits.size(), edit);

  // On a full disk, only a query that spills fails.
  MakeFolders(folder.path() / task.spill()).IgnoreError();
  const Settings budget{.threads = task.threads(),
                        .memory_bytes = static_cast<int64_t>(
                            kShareThatDuckCounts * static_cast<double>(task.memory_bytes())),
                        .spill_bytes = task.spill_bytes()};
  ASSIGN_OR_RETURN(engine, Engine::Open(budget, files, snapshot.alias + task.spill()));
  ASSIGN_OR_RETURN(snapshot.sql, Sql::Connect(*engine, {}));
  Sql& sql = *snapshot.sql;
  RETURN_IF_ERROR(CreateTables(sql, "hot_"));
  RETURN_IF_ERROR(AppendAll(sql, "hot_runs", task.runs()));
  RETURN_IF_ERROR(AppendAll(sql, "hot_series", task.series()));
  RETURN_IF_ERROR(AppendAll(sql, "hot_results", task.results()));
  RETURN_IF_ERROR(snapshot.LoadCatalogs(sql));
  if (!snapshot.edits.empty()) RETURN_IF_ERROR(LoadEdits(sql, snapshot.edits));
  return RunUserQuery(snapshot, task.request(), [](const stored::QueryRows& rows) {
    std::cout << absl::Base64Escape(rows.SerializeAsString()) << '\n' << std::flush;
    return absl::OkStatus();
  });
}

absl::Status RunProcess(const stored::QueryTask& task, const Cancelled& cancelled,
                        const std::function<absl::Status(const stored::QueryRows&)>& send) {
  std::string line;
  const auto take = [&](std::string_view piece) {
    for (size_t end = 0; (end = piece.find('\n')) != std::string_view::npos;
         piece.remove_prefix(end + 1)) {
      stored::QueryRows rows;
      if (!Sealed{std::exchange(line, "").append(piece.substr(0, end))}.Open(rows,
                                                                             Encoding::kBase64))
        return Failure("the query's process gave rows that can't be read.");
      RETURN_IF_ERROR(send(rows));
    }
    line += piece;
    return absl::OkStatus();
  };
  // By this name, it is the same program even after an upgrade has replaced the file.
  ASSIGN_OR_RETURN(const Completed done,
                   Run({.arguments = {"/proc/self/exe", std::string(kQueryProcessFlag)},
                        .input = task.SerializeAsString()},
                       cancelled, take));
  if (done.succeeded()) return absl::OkStatus();
  if (!WIFEXITED(done.wait_status))
    return Failure("the query's process {}. Ask for less.", DescribeExit(done.wait_status));
  const bool is_bad_input =
      WEXITSTATUS(done.wait_status) == static_cast<int>(absl::StatusCode::kInvalidArgument);
  return is_bad_input ? BadInput("{}", done.errors) : Failure("{}", done.errors);
}

}  // namespace

absl::Status QueryInOwnProcess(Dataset& dataset, const stored::QueryRequest& request,
                               const Cancelled& cancelled,
                               const std::function<absl::Status(const stored::QueryRows&)>& send) {
  if (request.sql().size() > kMaxQueryBytes)
    return BadInput("the query exceeds the limit of {} KiB.", kMaxQueryBytes >> 10);
  static std::counting_semaphore<> places(kMostQueriesAtOnce);
  if (!places.try_acquire())
    return Failure("{} queries are running, which is the limit. Try again when one has ended.",
                   kMostQueriesAtOnce);
  const absl::Cleanup leave = [] { places.release(); };

  const Stopwatch running;
  const auto is_late = [&] { return running.Seconds() > kMostQuerySeconds; };
  // Its manifest keeps the files from being removed meanwhile.
  ASSIGN_OR_RETURN(Snapshot snapshot, dataset.Read(cancelled));
  ASSIGN_OR_RETURN(stored::QueryTask task, TaskFor(dataset, snapshot));
  snapshot.sql.reset();
  *task.mutable_request() = request;

  stored::QueryRows first;
  first.mutable_damage()->Add(snapshot.damage.begin(), snapshot.damage.end());
  if (!snapshot.damage.empty()) RETURN_IF_ERROR(send(first));
  const absl::Status done = RunProcess(task, [&] { return is_late() || cancelled(); }, send);
  RemoveTree(dataset.folder().path() / task.spill()).IgnoreError();
  if (!absl::IsCancelled(done) || !is_late()) return done;
  return Failure("the query took over {:g} s. Read the files directly.", kMostQuerySeconds);
}

int QueryProcessMain() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The controller comes first, for the CPU and when memory runs out.
  setpriority(PRIO_PROCESS, 0, 5);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  return EndWith(Contained(RunTask));
}

}  // namespace bench::archive
