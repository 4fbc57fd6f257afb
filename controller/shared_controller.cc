#include "controller/shared_controller.h"

#include <absl/time/clock.h>
#include <sys/stat.h>

#include <cmath>

#include "base/log.h"
#include "base/pause.h"
#include "base/routine.h"
#include "base/signals.h"
#include "controller/github/bot.h"
#include "controller/history/watcher.h"
#include "controller/jobs/assemble_report.h"
#include "controller/queue/roster.h"
#include "controller/rpc/rpc_server.h"
#include "controller/web/pages.h"
#include "controller/web/results_route.h"
#include "controller/web/vitals.h"

namespace bench {
namespace {

constexpr double kTickSeconds = 0.25;

// What must happen now and then, whether or not anyone calls.
class Housekeeping {
 public:
  Housekeeping(Queue& queue, const Authority& authority, Vitals& vitals, Certificate certificate)
      : queue_(queue),
        authority_(authority),
        vitals_(vitals),
        certificate_(std::move(certificate)) {}

  void Tick() {
    const absl::Status ticked = queue_.Tick(absl::Now());
    vitals_.NoteFleet(ticked.ok() ? ViewFleet(queue_, &authority_, absl::Now()) : ticked);
    if (!ticked.ok() || vitals_.IsHealthy()) database_trouble_.Note(ticked);
    if (certificate_.IsDueForRenewal(absl::Now())) {
      const absl::StatusOr<Certificate> renewed = authority_.RenewController(absl::Now());
      renewal_trouble_.Note(renewed.status());
      certificate_ = renewed.value_or(certificate_);
    }
    vitals_.NoteCertificateExpiry(certificate_.expires);
  }

 private:
  Queue& queue_;
  const Authority& authority_;
  Vitals& vitals_;
  Certificate certificate_;
  TroubleLog database_trouble_{"the database"};
  TroubleLog renewal_trouble_{"renewing the certificate"};
};

// A new database, or one from a backup, must not let a revoked certificate back in.
absl::Status RestoreRevocations(const Authority& authority, Queue& queue) {
  for (const Identity& identity : authority.StruckOff()) {
    if (absl::IsPermissionDenied(queue.CheckNotRevoked(identity))) continue;
    RETURN_IF_ERROR(queue.Revoke(identity, absl::Now()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunSharedController(const ControllerSettings& settings) {
  ASSIGN_OR_RETURN(Projects projects, Projects::Shared(settings.projects));
  ASSIGN_OR_RETURN(const Authority authority, Authority::Open(settings.authority));
  // Other users of the machine have no token either. An operator may open the folder to them later.
  if (!Exists(settings.state)) {
    RETURN_IF_ERROR(MakeFolders(settings.state));
    if (chmod(settings.state.c_str(), S_IRWXU) != 0)
      return SystemError("protect " + settings.state.string());
  }
  ASSIGN_OR_RETURN(const auto store, Store::Open(settings.database));
  ASSIGN_OR_RETURN(const Certificate certificate, authority.RenewController(absl::Now()));
  archive::Dataset dataset(*store, settings.archive);
  Submitter submitter(*store, settings.state / "mirrors", std::move(projects));
  RETURN_IF_ERROR(LoadWaitingBackup(settings.folder, dataset, submitter.branches()));
  Queue queue(*store, settings.policy, AssembleReport, LogLine);
  RETURN_IF_ERROR(RestoreRevocations(authority, queue));
  Vitals vitals;
  Housekeeping housekeeping(queue, authority, vitals, certificate);
  housekeeping.Tick();

  const OwnJobs own_jobs{dataset, queue, submitter};
  archive::Maintenance maintenance(
      dataset, [&](const Cancelled& cancelled) { return own_jobs.Tidy(cancelled); });
  const Routine archiving("the archive's maintenance", kTickSeconds, [&](const Cancelled& is_over) {
    return maintenance.RunIfDue(absl::Now(), is_over);
  });
  const Routine weighing("looking at the archive", kTickSeconds, [&](const Cancelled& /*is_over*/) {
    ASSIGN_OR_RETURN(const stored::Storage storage, maintenance.Describe());
    vitals.NoteStorage(storage);
    return absl::OkStatus();
  });
  BackupSchedule backups(settings.backup, dataset, submitter.branches());
  const Routine saving("the scheduled backup", kTickSeconds,
                       [&](const Cancelled& is_over) { return backups.Step(is_over); });

  Bisector bisector(own_jobs);
  std::list<Watcher> watchers;
  const WatchSettings watch = settings.watch.value_or(WatchSettings());
  for (const std::string& project : watch.projects) {
    RETURN_IF_ERROR(
        watchers.emplace_back(own_jobs, bisector, watch, project, Watcher::Kind::kUsual).Check());
    v1::ProjectChoice choice;
    choice.set_project(project);
    ASSIGN_OR_RETURN(const Profile profile, submitter.projects().Load(choice));
    for (const Watcher::Kind kind : Watcher::OtherKindsFor(profile, watch))
      watchers.emplace_back(own_jobs, bisector, watch, project, kind);
  }
  // On one thread, so that two of them never both find the queue empty.
  const Routine following("bisecting or watching", kSecondsBetweenOwnJobs,
                          [&](const Cancelled& is_over) {
                            absl::Status outcome = bisector.Step(is_over);
                            for (Watcher& watcher : watchers) outcome.Update(watcher.Step(is_over));
                            return outcome;
                          });

  Heads heads(submitter, settings.seconds_between_builds_ahead.value_or(INFINITY));
  if (settings.github) heads.Follow(settings.github->project.project(), settings.github->job);
  for (const std::string& project : watch.projects) heads.Follow(project, watch.job);
  const Routine looking("finding the heads to build in advance", kTickSeconds,
                        [&](const Cancelled& is_over) { return heads.Step(is_over); });
  BuildPieces build_pieces(queue, settings.state / "shared-builds");
  const Routine sweeping("removing shared builds", 1, [&](const Cancelled& /*is_over*/) {
    build_pieces.Sweep();
    return absl::OkStatus();
  });

  HeldSecrets secrets(*store, queue, bisector);
  const ServiceContext context{
      *store,        queue,   submitter,  dataset,       maintenance,
      bisector,      secrets, &authority, StopRequested, [] { return false; },
      &build_pieces, &heads,  &backups};
  ASSIGN_OR_RETURN(const auto rpc, RpcServer::Start(context, settings.grpc.Text()));
  HttpServer::Routes routes = vitals.Routes();
  const auto troubles = [&] {
    std::vector<std::string> sentences;
    for (const Watcher& watcher : watchers) {
      if (const std::optional<std::string> trouble = watcher.Trouble())
        sentences.push_back(*trouble);
    }
    if (const std::optional<std::string> trouble = backups.Trouble()) sentences.push_back(*trouble);
    return sentences;
  };
  PageAccess access = settings.pages;
  access.tokens = authority.tokens();
  routes.merge(PageRoutes({dataset, maintenance, queue, submitter, &authority, troubles}, access));
  routes["/api/results"] = ResultsRoute(*store, access);
  std::unique_ptr<github::Bot> bot;
  if (settings.github) {
    ASSIGN_OR_RETURN(bot, github::Bot::Start(*settings.github, dataset, queue, submitter));
    routes.merge(bot->Routes());
  }
  // Last, so that gRPC answers once /healthz does.
  ASSIGN_OR_RETURN(const auto web, HttpServer::Start(settings.http, std::move(routes)));
  Log("listening: gRPC at {}, HTTP at {}", settings.grpc.Text(), settings.http.Text());
  for (bool was_healthy = true; Pause(kTickSeconds, StopRequested).ok();) {
    housekeeping.Tick();
    if (vitals.IsHealthy() != was_healthy) rpc->SetHealthy(was_healthy = !was_healthy);
  }
  queue.RingAll();
  Log("stopping");
  return absl::OkStatus();
}

}  // namespace bench
