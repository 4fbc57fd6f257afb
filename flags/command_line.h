// Turns a program's table of options and its arguments into values. A flag beats a variable,
// which beats the settings file, which beats the default.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/files.h"

namespace bench {

class YamlMap;

struct Option {
  enum class Kind { kValue, kRequired, kRepeated, kSwitch, kSection };

  // "--suite,--target", or a word in capitals for a positional argument. In a settings file,
  // --max-pairs is max_pairs. A word in lower case is a key of that file that has no flag.
  std::string names;
  std::string value_name;  // For the help, as in `--case GLOB`.
  std::string help;
  std::string fallback;
  std::string variable;
  Kind kind = Kind::kValue;
  std::string heading = "Options";  // Under which the help lists it.
};

// `own`, and then `more` under that heading.
std::vector<Option> WithGroup(std::vector<Option> own, const std::string& heading,
                              std::vector<Option> more);

// With its default and its variable.
std::string HelpOf(const Option& option);

struct CommandSyntax {
  std::string name;  // "runner add" belongs to "runner", which is listed before it.
  std::string summary;
  std::vector<Option> options;
  std::string examples;
  std::string heading = "Commands";  // Under which the help lists it.
};

// Getters take the table's option. Errors name the flag or the variable that gave the value.
class Arguments {
 public:
  struct Given {
    std::vector<std::string> values;
    std::string source;
    fs::path folder;  // Where a relative path starts, if not here.
  };

  Arguments(std::string command, std::map<std::string, Given> given)
      : command_(std::move(command)), given_(std::move(given)) {}

  // Takes from a YAML file those of `options` that have no value yet. Refuses any other key but
  // `version`, and a file from a later release.
  absl::Status AddFile(const fs::path& file, const std::vector<Option>& options);

  // The values under a key of that file, or their variables. Refuses any other key.
  absl::StatusOr<Arguments> Section(const Option& section,
                                    const std::vector<Option>& options) const;

  const std::string& command() const { return command_; }
  // By a flag, a variable or the file.
  bool Has(const Option& option) const { return given_.contains(option.names); }
  // On the command line itself.
  bool HasFlag(const Option& option) const {
    return Has(option) && given_.at(option.names).source != option.variable &&
           given_.at(option.names).folder.empty();
  }
  std::string Text(const Option& option) const;
  std::vector<std::string> List(const Option& option) const;
  // All values, or else the default, split at commas and white space.
  std::vector<std::string> Words(const Option& option) const;
  // A switch, which a file or a variable gives as true or false.
  absl::StatusOr<bool> IsOn(const Option& option) const;
  // A number of gigabytes, as bytes.
  absl::StatusOr<int64_t> Gigabytes(const Option& option, double least) const;
  // Absolute.
  std::vector<fs::path> Paths(const Option& option) const;
  // Absolute. The option must have been given.
  absl::StatusOr<fs::path> Path(const Option& option) const;
  absl::StatusOr<Address> HostAndPort(const Option& option) const;
  // In any letter case.
  absl::StatusOr<std::string> Choice(const Option& option,
                                     const std::vector<std::string>& choices) const;
  absl::StatusOr<uint64_t> Integer(const Option& option, uint64_t least, uint64_t most) const;
  absl::StatusOr<int> Count(const Option& option, int least, int most) const;
  // "90s", "10m", "1h30m", or a bare number of seconds.
  absl::StatusOr<double> Seconds(const Option& option, double least, int most_hours = 720) const;
  // Bad input, as "FLAG must be `expected`, not VALUE".
  absl::Status Refuse(const Option& option, const std::string& expected) const;

 private:
  absl::Status AddValues(const YamlMap& map, const std::vector<Option>& options);

  std::string command_;
  std::map<std::string, Given> given_;
  fs::path file_;
};

// The program's own options are accepted before or after the command. Gives nothing after
// printing the help or the version.
absl::StatusOr<std::optional<Arguments>> ParseCommandLine(
    const CommandSyntax& program, const std::vector<CommandSyntax>& commands, int argc,
    const char* const* argv);

// Prints an error to standard error, and gives the exit status for it (docs/reports.md).
int ExitStatus(const std::string& program, const absl::Status& status);

}  // namespace bench
