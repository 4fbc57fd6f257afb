#include "controller/settings.h"

#include "backup/files.h"
#include "backup/sealed_folder.h"
#include "base/text.h"
#include "controller/jobs/projects.h"
#include "controller/store/connection.h"

namespace bench {
namespace {

using enum Option::Kind;

const Option kConfig{"--config", "FILE", "The controller.yaml that `benchctl init` wrote"};
const Option kEmbedded{.names = "--embedded",
                       .help = "For benchctl: serve one user, on a Unix socket",
                       .kind = kSwitch};

const Option kGrpc{"--grpc", "HOST:PORT", "For runners and operators", "127.0.0.1:7443"};
const Option kHttp{"--http", "HOST:PORT", "For monitoring, the pages and the webhook",
                   "127.0.0.1:7480"};
const Option kLease{"--lease", "TIME", "How long a runner may be silent", "30s"};
const Option kMaxRunningJobs{"--max-running-jobs", "N", "In the whole fleet", "1"};
const Option kMaxAttempts{"--max-attempts", "N", "Of a job whose runner fails", "3"};
// No flag, since every user of the machine could read a password in it.
const Option kDatabase{.names = "database", .variable = "DELTA_BENCH_DATABASE"};
const Option kProjects{.names = "projects", .kind = kRepeated};
const Option kAuthority{.names = "authority"};
const Option kStateDir{.names = "state_dir"};
const Option kPublicUrl{.names = "public_url"};
const Option kGithub{.names = "github", .kind = kSection};
const Option kWatch{.names = "watch", .kind = kSection};
const Option kBackup{.names = "backup", .kind = kSection};
const Option kBuildAhead{.names = "build_ahead", .fallback = "1m"};
const Option kPages{.names = "pages", .fallback = "private"};
const Option kPagesTokenFile{.names = "pages_token_file"};
const Option kArchiveDir{.names = "archive_dir"};
const Option kArchiveEvery{.names = "archive_every", .fallback = "1h"};
const Option kArchiveAfter{.names = "archive_after", .fallback = "5m"};
const Option kArchiveThreads{.names = "archive_threads"};
const Option kArchiveMemory{.names = "archive_memory_gb"};
const Option kArchiveSpill{.names = "archive_spill_gb", .fallback = "8"};

absl::StatusOr<archive::Settings> ReadArchive(const Arguments& arguments) {
  archive::Settings settings;
  ASSIGN_OR_RETURN(const double every, arguments.Seconds(kArchiveEvery, 1));
  settings.every = absl::Seconds(every);
  ASSIGN_OR_RETURN(const double after, arguments.Seconds(kArchiveAfter, 0));
  settings.settled_after = absl::Seconds(after);
  if (arguments.Has(kArchiveThreads)) {
    ASSIGN_OR_RETURN(settings.threads, arguments.Count(kArchiveThreads, 1, 256));
  }
  if (arguments.Has(kArchiveMemory)) {
    ASSIGN_OR_RETURN(settings.memory_bytes, arguments.Gigabytes(kArchiveMemory, 0.25));
  }
  ASSIGN_OR_RETURN(settings.spill_bytes, arguments.Gigabytes(kArchiveSpill, 0));
  return settings;
}

absl::StatusOr<QueuePolicy> ReadPolicy(const Arguments& arguments) {
  QueuePolicy policy;
  ASSIGN_OR_RETURN(policy.max_running_jobs, arguments.Count(kMaxRunningJobs, 1, 10000));
  ASSIGN_OR_RETURN(policy.max_attempts, arguments.Count(kMaxAttempts, 1, 1000));
  // An agent is heard at least once a second.
  ASSIGN_OR_RETURN(const double lease, arguments.Seconds(kLease, 2));
  policy.lease = absl::Seconds(lease);
  return policy;
}

absl::Status ReadBackup(const Arguments& arguments, ControllerSettings& settings) {
  ASSIGN_OR_RETURN(settings.backup, BackupSettings::Read(arguments, kBackup));
  if (RelativeTo(settings.authority, settings.folder).empty()) {
    return BadInput("a backup takes the CA from the folder of controller.yaml. Move {} there.",
                    settings.authority.string());
  }
  std::vector<fs::path> left_out = {settings.folder / kBackupToLoad};
  for (const fs::path& path :
       {settings.state, settings.archive.folder, fs::path(settings.database)})
    left_out.push_back((path / "").parent_path());
  settings.archive.seal_installation =
      std::bind_front(SealFolder, settings.folder, left_out, settings.backup.passphrase);
  return absl::OkStatus();
}

absl::StatusOr<ControllerSettings> ReadShared(Arguments& arguments) {
  ASSIGN_OR_RETURN(const fs::path file, arguments.Path(kConfig));
  RETURN_IF_ERROR(arguments.AddFile(
      file,
      {kGrpc,         kHttp,           kLease,          kMaxRunningJobs, kMaxAttempts,  kDatabase,
       kProjects,     kAuthority,      kStateDir,       kPublicUrl,      kGithub,       kArchiveDir,
       kArchiveEvery, kArchiveAfter,   kArchiveThreads, kArchiveMemory,  kArchiveSpill, kWatch,
       kPages,        kPagesTokenFile, kBuildAhead,     kBackup}));
  const auto path = [&](const Option& option, const fs::path& usual) {
    return arguments.Has(option) ? arguments.Paths(option).back() : usual;
  };
  ControllerSettings settings;
  ASSIGN_OR_RETURN(settings.grpc, arguments.HostAndPort(kGrpc));
  ASSIGN_OR_RETURN(settings.http, arguments.HostAndPort(kHttp));
  ASSIGN_OR_RETURN(settings.policy, ReadPolicy(arguments));
  settings.folder = file.parent_path();
  settings.authority = path(kAuthority, file.parent_path() / "pki");
  settings.state = path(kStateDir, file.parent_path() / "state");
  settings.database = arguments.Text(kDatabase);
  if (!IsDatabaseUrl(settings.database))
    settings.database = path(kDatabase, settings.state / "bench.db");
  ASSIGN_OR_RETURN(settings.archive, ReadArchive(arguments));
  settings.archive.folder = path(kArchiveDir, settings.state / "archive");
  settings.archive.attachments = settings.state / archive::kAttachmentsInState;
  settings.archive.database = settings.database;
  if (arguments.Has(kBackup)) RETURN_IF_ERROR(ReadBackup(arguments, settings));
  settings.projects =
      arguments.Has(kProjects) ? arguments.Paths(kProjects) : Projects::ShippedFiles();
  ASSIGN_OR_RETURN(const std::string pages, arguments.Choice(kPages, {"private", "public"}));
  settings.pages.is_public = pages == "public";
  if (arguments.Has(kPagesTokenFile)) {
    ASSIGN_OR_RETURN(settings.pages.token_of_file, ReadSecret(path(kPagesTokenFile, {})));
  }
  if (Lowercase(arguments.Text(kBuildAhead)) != "never") {
    const absl::StatusOr<double> seconds = arguments.Seconds(kBuildAhead, 0.2);
    if (!seconds.ok()) return arguments.Refuse(kBuildAhead, "a time such as 1m, or never");
    settings.seconds_between_builds_ahead = *seconds;
  }
  if (arguments.Has(kWatch)) {
    ASSIGN_OR_RETURN(settings.watch, WatchSettings::Read(arguments, kWatch));
  }
  if (!arguments.Has(kGithub)) return settings;
  ASSIGN_OR_RETURN(settings.github, github::Settings::Read(arguments, kGithub));
  settings.github->public_url = "http://" + settings.http.Text();
  if (arguments.Has(kPublicUrl)) {
    ASSIGN_OR_RETURN(settings.github->public_url, github::ReadBaseUrl(arguments, kPublicUrl));
  }
  return settings;
}

}  // namespace

absl::StatusOr<std::optional<ControllerSettings>> ControllerSettings::Read(int argc, char** argv) {
  const CommandSyntax syntax{
      "bench-controller",
      "Queues jobs, hands them to runners, and keeps their results.",
      {kConfig, kGrpc, kHttp, kLease, kMaxRunningJobs, kMaxAttempts, kEmbedded},
      "  bench-controller --config site/controller.yaml"};
  ASSIGN_OR_RETURN(auto arguments, ParseCommandLine(syntax, {}, argc, argv));
  if (!arguments) return std::nullopt;
  if (arguments->Has(kEmbedded)) return ControllerSettings{.is_embedded = true};
  if (!arguments->Has(kConfig)) {
    return BadInput("pass --config DIR/controller.yaml. `benchctl init DIR` writes that file.");
  }
  ASSIGN_OR_RETURN(ControllerSettings settings, ReadShared(*arguments));
  return settings;
}

}  // namespace bench
