// Turns a program's table of options and its arguments into values. A flag beats a variable,
// which beats the default.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace bench {

struct Option {
  enum class Kind { kValue, kRequired, kRepeated, kSwitch };

  std::string names;       // "--suite,--target", or a word in capitals for a positional argument.
  std::string value_name;  // For the help, as in `--case GLOB`.
  std::string help;
  std::string fallback;
  std::string variable;
  Kind kind = Kind::kValue;
};

struct CommandSyntax {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::string examples;
};

// Getters take the table's option. Errors name the flag or the variable that gave the value.
class Arguments {
 public:
  struct Given {
    std::vector<std::string> values;
    std::string source;
  };

  Arguments(std::string command, std::map<std::string, Given> given)
      : command_(std::move(command)), given_(std::move(given)) {}

  const std::string& command() const { return command_; }
  // By a flag or a variable.
  bool Has(const Option& option) const { return given_.contains(option.names); }
  // On the command line itself.
  bool HasFlag(const Option& option) const {
    return Has(option) && given_.at(option.names).source != option.variable;
  }
  std::string Text(const Option& option) const;
  std::vector<std::string> List(const Option& option) const;
  // In any letter case.
  absl::StatusOr<std::string> Choice(const Option& option,
                                     const std::vector<std::string>& choices) const;
  absl::StatusOr<uint64_t> Integer(const Option& option, uint64_t least, uint64_t most) const;
  absl::StatusOr<int> Count(const Option& option, int least, int most) const;
  // "90s", "10m", "1h30m", or a bare number of seconds.
  absl::StatusOr<double> Seconds(const Option& option, double least) const;
  // Bad input, as "FLAG must be `expected`, not VALUE".
  absl::Status Refuse(const Option& option, const std::string& expected) const;

 private:
  std::string command_;
  std::map<std::string, Given> given_;
};

// The program's own options are accepted before or after the command. Gives nothing after
// printing the help or the version.
absl::StatusOr<std::optional<Arguments>> ParseCommandLine(
    const CommandSyntax& program, const std::vector<CommandSyntax>& commands, int argc,
    const char* const* argv);

// Prints an error to standard error, and gives the exit status for it (docs/commands.md).
int ExitStatus(const std::string& program, const absl::Status& status);

}  // namespace bench
