#include <algorithm>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/provision_attempt.h"
#include "security/pki/credentials.h"

namespace bench {
namespace {

absl::StatusOr<int> Main(int argc, char** argv) {
  using namespace options;
  const CommandSyntax program{
      "benchctl", "Tells whether a change made delta-rs slower, hungrier or wrong.",
      Credentials::WithOptions({kConfig, kProject, kFixturesDir, kResultsDir, kLabel, kGitSha,
                                kStorageBackend, kStorageOption, kReconnectFor}),
      "  benchctl compare pypi:1.5.0 pypi:1.5.1\n"
      "  benchctl compare main feature/x merge_dml --repo ~/delta-rs\n"
      "  benchctl report 17 --format markdown\n\n"
      "Exit status: 0 done; 1 --ci found regressions; 2 bad usage or input;\n"
      "3 the job or a check failed; 130 interrupted."};
  std::vector<CliCommand> commands = {
      CompareCommand(),  CalibrateCommand(), MemoryCommand(), RunCommand(),     DataCommand(),
      ListCommand(),     DoctorCommand(),    ReportCommand(), QueueCommand(),   WatchCommand(),
      LogsCommand(),     CancelCommand(),    VerifyCommand(), HistoryCommand(), ChangesCommand(),
      ExpectCommand(),   BisectCommand(),    ServeCommand(),  QueryCommand(),   ImportCommand(),
      AnnotateCommand(), DeleteCommand(),    BackupCommand(), RestoreCommand(), InitCommand()};
  std::ranges::copy(ArchiveCommands(), std::back_inserter(commands));
  std::ranges::copy(RunnerCommands(), std::back_inserter(commands));
  std::ranges::copy(OperatorCommands(), std::back_inserter(commands));
  commands.insert(commands.end(), {{{"security",
                                     "Check this machine, or switch its mode",
                                     {},
                                     "  benchctl security check --enforce-run-mode"}},
                                   SecurityCheckCommand(),
                                   SecurityModeCommand()});
  std::ranges::copy(ProvisionCommands(), std::back_inserter(commands));
  std::vector<CommandSyntax> syntaxes(commands.size());
  std::ranges::transform(commands, syntaxes.begin(), &CliCommand::syntax);

  ASSIGN_OR_RETURN(const auto arguments, ParseCommandLine(program, syntaxes, argc, argv));
  if (!arguments) return 0;
  const auto named = [&](const CliCommand& command) {
    return command.syntax.name == arguments->command();
  };
  return std::ranges::find_if(commands, named)->run(*arguments);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const absl::StatusOr<int> status = bench::Main(argc, argv);
  return status.ok() ? *status : bench::ExitStatus("benchctl", status.status());
}
