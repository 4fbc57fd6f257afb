#include <algorithm>

#include "cli/commands.h"
#include "cli/options.h"
#include "flags/credentials.h"

namespace bench {
namespace {

// In the order of the help.
std::vector<CliCommand> AllCommands() {
  std::vector<CliCommand> all;
  const auto add = [&](const char* heading, const std::vector<std::vector<CliCommand>>& lists) {
    for (const std::vector<CliCommand>& list : lists) {
      for (const CliCommand& command : list) {
        CommandSyntax& syntax = all.emplace_back(command).syntax;
        if (syntax.name.find(' ') == std::string::npos) syntax.heading = heading;
      }
    }
  };
  const CliCommand security{{"security",
                             "Check this machine, or switch its mode",
                             {},
                             "  benchctl security check --enforce-run-mode"}};
  add("Everyday commands",
      {{CompareCommand(), ContinueCommand(), ExplainCommand(), ReportCommand(), ListCommand(),
        BisectCommand(), SweepCommand(), ServeCommand(), DoctorCommand()},
       CacheCommands()});
  add("Measuring one version",
      {{RunCommand(), MemoryCommand(), CalibrateCommand(), DataCommand()}});
  add("Following jobs", {{QueueCommand(), JobsCommand(), WatchCommand(), LogsCommand(),
                          CancelCommand(), VerifyCommand()}});
  add("Past results", {{HistoryCommand(), ChangesCommand(), ExpectCommand(), QueryCommand(),
                        ImportCommand(), AnnotateCommand(), AttachCommand(), DeleteCommand()}});
  add("Running a shared service", {{InitCommand()},
                                   RunnerCommands(),
                                   OperatorCommands(),
                                   TokenCommands(),
                                   ArchiveCommands(),
                                   BackupCommands(),
                                   {security, SecurityCheckCommand(), SecurityModeCommand()},
                                   ProvisionCommands()});
  add("In GitHub Actions", {{AnswerCommand()}});
  add("Your shell", {{CompletionCommand(), ManualCommand()}});
  return all;
}

absl::StatusOr<int> Main(int argc, char** argv) {
  const ProgramSyntax syntax = AllSyntax();
  ASSIGN_OR_RETURN(const auto arguments,
                   ParseCommandLine(syntax.program, syntax.commands, argc, argv));
  if (!arguments) return 0;
  const auto named = [&](const CliCommand& command) {
    return command.syntax.name == arguments->command();
  };
  const std::vector<CliCommand> commands = AllCommands();
  return std::ranges::find_if(commands, named)->run(*arguments);
}

}  // namespace

ProgramSyntax AllSyntax() {
  using namespace options;
  const CommandSyntax program{
      "benchctl", "Tells whether a change made delta-rs slower, hungrier or wrong.",
      WithCredentialKeys({kConfig, kProject, kFixturesDir, kResultsDir, kLabel, kGitSha,
                          kStorageBackend, kStorageOption, kReconnectFor}),
      "  benchctl compare pypi:1.5.0 pypi:1.5.1\n"
      "  benchctl compare main feature/x merge_dml --repo ~/delta-rs\n"
      "  benchctl report 17 --format markdown\n\n"
      "Exit status: 0 done; 1 --ci found regressions; 2 bad usage or input;\n"
      "3 the job or a check failed; 130 interrupted."};
  const std::vector<CliCommand> commands = AllCommands();
  std::vector<CommandSyntax> syntaxes(commands.size());
  std::ranges::transform(commands, syntaxes.begin(), &CliCommand::syntax);
  return {program, syntaxes};
}

}  // namespace bench

int main(int argc, char** argv) {
  const absl::StatusOr<int> status = bench::Main(argc, argv);
  return status.ok() ? *status : bench::ExitStatus("benchctl", status.status());
}
