#include "controller/embedded_controller.h"

#include <absl/time/clock.h>

#include <atomic>

#include "base/file_lock.h"
#include "base/folders.h"
#include "base/log.h"
#include "base/routine.h"
#include "base/signals.h"
#include "base/stopwatch.h"
#include "controller/github/workflow.h"
#include "controller/jobs/assemble_report.h"
#include "controller/rpc/rpc_server.h"

namespace bench {
namespace {

// Removing a large build folder takes a while.
constexpr double kAgentExitSeconds = 60;

class Lifetime {
 public:
  Lifetime(const Folders& folders, Queue& queue, const Bisector& bisector)
      : folders_(folders), queue_(queue), bisector_(bisector) {}

  bool is_stopping() const { return stopping_; }

  // Returns whether the controller is stopping.
  bool StopIfUnneeded() {
    const std::lock_guard lock(mutex_);
    if (stopping_) return true;
    // With the clients locked out first, none can add a job after the look at the queue.
    auto clients = FileLock::Try(folders_.ClientsLock(), FileLock::Mode::kExclusive);
    const bool state_was_removed = !IsFolder(folders_.state);
    if (!state_was_removed) {
      if (!clients.ok() || !clients->has_value() || !IsIdle()) return false;
      clients_kept_out_ = *std::move(clients);
    }
    Stop();
    return true;
  }

  // Looks after the leases until it is time to stop, or a stop signal comes.
  void Wait() {
    while (!StopRequested()) {
      const uint64_t heard = queue_.work_bell().Rings();
      if (StopIfUnneeded()) return;
      if (const absl::Status ticked = queue_.Tick(absl::Now()); !ticked.ok())
        Log("{}", Message(ticked));
      // With neither a client to start one nor an agent, nothing would ever work through the queue.
      if (!FileLock::IsHeld(folders_.ClientsLock()) && !FileLock::IsHeld(folders_.AgentLock()))
        break;
      queue_.work_bell().Wait(heard, absl::Seconds(1));
    }
    Stop();
  }

  // While the server still answers, so that the agent hears that it should end.
  void WaitForAgent() const {
    const Stopwatch waited;
    std::ignore = FileLock::Wait(folders_.AgentLock(), FileLock::Mode::kExclusive,
                                 [&] { return waited.Seconds() > kAgentExitSeconds; });
  }

 private:
  bool IsIdle() const {
    const FleetView view = queue_.Fleet({}, absl::Now()).value_or(FleetView());
    return view.running + view.waiting == 0 &&
           bisector_.Open().value_or(std::vector<Bisector::Bisection>()).empty();
  }

  void Stop() {
    stopping_ = true;
    queue_.RingAll();
  }

  const Folders& folders_;
  Queue& queue_;
  const Bisector& bisector_;
  std::mutex mutex_;
  std::optional<FileLock> clients_kept_out_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace

absl::Status RunEmbeddedController() {
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  RETURN_IF_ERROR(LogToFile(folders.LogOf("bench-controller")));
  const fs::path database = folders.state / "bench.db";
  ASSIGN_OR_RETURN(auto store, Store::Open(database));
  archive::Dataset dataset(
      *store, {folders.state / "archive", folders.state / archive::kAttachmentsInState, database});

  Queue queue(*store, {}, AssembleReport, LogLine);
  Submitter submitter(*store, folders.state / "mirrors", Projects::ForOwnUser());
  const OwnJobs own_jobs{dataset, queue, submitter};
  archive::Maintenance maintenance(
      dataset, [&](const Cancelled& cancelled) { return own_jobs.Tidy(cancelled); });
  Bisector bisector(own_jobs);
  const Routine bisecting("bisecting", kSecondsBetweenOwnJobs,
                          [&](const Cancelled& is_over) { return bisector.Step(is_over); });
  HeldSecrets secrets(*store, queue, bisector);
  Lifetime lifetime(folders, queue, bisector);
  ServiceContext context{*store,
                         queue,
                         submitter,
                         dataset,
                         maintenance,
                         bisector,
                         secrets,
                         nullptr,
                         [&] { return lifetime.is_stopping(); },
                         [&] { return lifetime.StopIfUnneeded(); }};
  std::mutex answering;
  std::map<int64_t, std::unique_ptr<github::Workflow>> workflows;  // By run.
  context.answer = [&](const v1::AnswerRequest& request) -> absl::StatusOr<v1::AnswerProgress> {
    const std::lock_guard lock(answering);
    std::unique_ptr<github::Workflow>& workflow = workflows[request.run()];
    if (!workflow) {
      ASSIGN_OR_RETURN(workflow, github::Workflow::Start(request, dataset, queue, submitter,
                                                         context.is_stopping));
    }
    return workflow->Step(request.withdraws());
  };
  ASSIGN_OR_RETURN(const std::string address, folders.ControllerAddress());
  ASSIGN_OR_RETURN(const auto server, RpcServer::Start(context, address));
  lifetime.Wait();
  lifetime.WaitForAgent();
  // Each change between two builds of benchctl stops the services, which must not wear a job out.
  if (StopRequested()) TroubleLog("the queue").Note(queue.HandBack(absl::Now()));
  // Only now, so that it disturbs no measurement on this machine.
  if (IsFolder(folders.state))
    TroubleLog("the archive's maintenance").Note(maintenance.RunIfDue(absl::Now(), StopRequested));
  return absl::OkStatus();
}

}  // namespace bench
