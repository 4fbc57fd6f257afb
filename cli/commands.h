// benchctl's commands, one to a file.
#pragma once

#include "flags/command_line.h"

namespace bench {

struct CliCommand {
  CommandSyntax syntax;
  // Gives the exit status, or an error that implies one. Null for a group of commands.
  absl::StatusOr<int> (*run)(const Arguments&);
};

struct ProgramSyntax {
  CommandSyntax program;
  std::vector<CommandSyntax> commands;  // In the order of the help.
};
ProgramSyntax AllSyntax();

CliCommand CompareCommand();
CliCommand AnswerCommand();
CliCommand ContinueCommand();
CliCommand ExplainCommand();
CliCommand CalibrateCommand();
CliCommand MemoryCommand();
CliCommand RunCommand();
CliCommand DataCommand();
CliCommand ListCommand();
CliCommand DoctorCommand();
CliCommand ReportCommand();
CliCommand WatchCommand();
CliCommand LogsCommand();
CliCommand CancelCommand();
CliCommand QueueCommand();
CliCommand JobsCommand();
CliCommand CompletionCommand();
CliCommand ManualCommand();
CliCommand InitCommand();
CliCommand VerifyCommand();
CliCommand RunnerInstallCommand();
CliCommand SecurityCheckCommand();
CliCommand SecurityModeCommand();
CliCommand HistoryCommand();
CliCommand ChangesCommand();
CliCommand ExpectCommand();
CliCommand BisectCommand();
CliCommand SweepCommand();
CliCommand ServeCommand();
CliCommand QueryCommand();
CliCommand ImportCommand();
CliCommand AnnotateCommand();
CliCommand AttachCommand();
CliCommand DeleteCommand();
CliCommand ProvisionApproveCommand();
CliCommand ProvisionRotateKeyCommand();
CliCommand ProvisionRotateRunnerCommand();
// Each group starts with its own name.
std::vector<CliCommand> ArchiveCommands();
std::vector<CliCommand> BackupCommands();
std::vector<CliCommand> CacheCommands();
std::vector<CliCommand> RunnerCommands();
std::vector<CliCommand> OperatorCommands();
std::vector<CliCommand> TokenCommands();
std::vector<CliCommand> ProvisionCommands();

}  // namespace bench
