#include "flags/command_line.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/folders.h"
#include "base/text.h"
#include "base/yaml_file.h"

namespace bench {
namespace {

constexpr const char* kSettingsVersion = "1";

std::string FirstName(const Option& option) { return Split(option.names, ',')[0]; }

bool IsOnlyAKey(const Option& option) { return absl::ascii_islower(option.names[0]); }

// Such as "ARGUMENTS...", which takes all that is no flag of ours, to pass it to another program.
bool TakesTheRest(const Option& option) { return option.names.ends_with("..."); }

std::string KeyOf(const Option& option) {
  std::string key = FirstName(option).substr(IsOnlyAKey(option) ? 0 : 2);
  std::ranges::replace(key, '-', '_');
  return key;
}

// The commands that follow `parent`, by their last word.
std::vector<std::string> Children(const std::vector<CommandSyntax>& commands,
                                  const std::string& parent) {
  std::vector<std::string> children;
  for (const CommandSyntax& syntax : commands) {
    std::vector<std::string> words = Split(syntax.name, ' ');
    std::string last = std::move(words.back());
    words.pop_back();
    if (Join(words, " ") == parent) children.push_back(std::move(last));
  }
  return children;
}

// A newcomer looks for a command before a flag.
class CommandsFirst : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    if (mode == CLI::AppFormatMode::Sub) return make_expanded(app);
    return make_description(app) + make_usage(app, name) + make_subcommands(app, mode) +
           make_positionals(app) +
           absl::StrReplaceAll(make_groups(app, mode), {{"\n\n\n", "\n\n"}}) + make_footer(app);
  }
};

void Declare(CLI::App& app, const CommandSyntax& syntax) {
  app.footer(syntax.examples.empty() ? "" : "\nExamples:\n" + syntax.examples);
  for (const Option& option : syntax.options) {
    if (IsOnlyAKey(option) || TakesTheRest(option)) continue;
    const std::string help = HelpOf(option);
    if (option.kind == Option::Kind::kSwitch) {
      app.add_flag(option.names, help)->disable_flag_override()->group(option.heading);
      continue;
    }
    CLI::Option* added = app.add_option(option.names, CLI::callback_t(), help);
    added->type_name(option.value_name)->required(option.kind == Option::Kind::kRequired);
    if (option.names.starts_with('-')) added->take_all()->group(option.heading);
  }
}

void Collect(const CLI::App& app, const CommandSyntax& syntax,
             std::map<std::string, Arguments::Given>& given) {
  for (const Option& option : syntax.options) {
    if (TakesTheRest(option)) continue;
    const CLI::Option* parsed = IsOnlyAKey(option) ? nullptr : app.get_option(FirstName(option));
    if (parsed != nullptr && parsed->count() > 0) {
      given[option.names] = {parsed->results(), FirstName(option)};
    } else if (const std::string value = Variable(option.variable); !value.empty()) {
      given[option.names] = {{value}, option.variable};
    }
  }
}

const Option* RestOf(const CommandSyntax* command) {
  if (command == nullptr) return nullptr;
  const auto found = std::ranges::find_if(command->options, TakesTheRest);
  return found == command->options.end() ? nullptr : &*found;
}

absl::Status RefuseExtras(const CLI::App& app, const CommandSyntax& program,
                          const std::vector<CommandSyntax>& commands,
                          const CommandSyntax* command) {
  const auto advice = [&](const std::string& word, const std::vector<std::string>& known) {
    const std::string suggestion = Suggestion(word, known);
    if (!suggestion.empty()) return suggestion;
    return fmt::format(" See `{}{} --help`.", program.name,
                       command == nullptr ? "" : " " + command->name);
  };
  for (const std::string& extra : app.remaining(true)) {
    if (extra == "--" || (RestOf(command) != nullptr && !extra.starts_with("--"))) continue;
    std::vector<std::string> known;
    if (extra.starts_with('-')) {
      for (const CommandSyntax* syntax : {command, &program}) {
        for (const Option& option : syntax ? syntax->options : std::vector<Option>()) {
          if (option.names.starts_with('-')) known.push_back(FirstName(option));
        }
      }
      known.emplace_back("--help");
      const std::string flag = extra.substr(0, extra.find('='));  // The value may be a secret.
      if (std::ranges::find(known, flag) != known.end()) {
        return BadInput("{} belongs to the command. Put it after the command's name.", flag);
      }
      return BadInput("unknown flag {}.{}", Quote(flag), advice(flag, known));
    }
    known = Children(commands, command == nullptr ? "" : command->name);
    if (known.empty()) return BadInput("unexpected argument {}.", Quote(extra));
    return BadInput("unknown command {}.{}", Quote(extra), advice(extra, known));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Option> WithGroup(std::vector<Option> own, const std::string& heading,
                              std::vector<Option> more) {
  for (Option& option : more) own.emplace_back(std::move(option)).heading = heading;
  return own;
}

std::string HelpOf(const Option& option) {
  std::string help = option.help;
  if (!option.fallback.empty()) help += fmt::format(" [{}]", option.fallback);
  if (!option.variable.empty()) help += fmt::format("\n(or set {})", option.variable);
  return help;
}

absl::StatusOr<std::optional<Arguments>> ParseCommandLine(
    const CommandSyntax& program, const std::vector<CommandSyntax>& commands, int argc,
    const char* const* argv) {
  CLI::App app(program.summary, program.name);
  app.allow_extras()->fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", program.name + " " DELTA_BENCH_VERSION);
  app.formatter(std::make_shared<CommandsFirst>());
  app.get_formatter()->column_width(30);
  Declare(app, program);
  std::map<std::string, CLI::App*> apps = {{"", &app}};
  for (const CommandSyntax& syntax : commands) {
    const std::vector<std::string> words = Split(syntax.name, ' ');
    CLI::App* parent = apps.at(words.size() == 1 ? "" : words[0]);
    apps[syntax.name] = parent->add_subcommand(words.back(), syntax.summary)->group(syntax.heading);
    Declare(*apps[syntax.name], syntax);
  }

  std::string problem;
  try {
    // CLI11 takes them from the back. `help COMMAND` is `COMMAND --help`.
    std::vector<std::string> words(std::reverse_iterator(argv + argc),
                                   std::reverse_iterator(argv + 1));
    if (!words.empty() && words.back() == "help") {
      words.pop_back();
      words.insert(words.begin(), "--help");
    }
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    problem = PrintableLine(error.what());
  }
  const CommandSyntax* command = nullptr;
  for (const CommandSyntax& syntax : commands) {
    if (apps[syntax.name]->parsed()) command = &syntax;
  }
  RETURN_IF_ERROR(RefuseExtras(app, program, commands, command));
  const std::string name = command == nullptr ? "" : command->name;
  const bool is_only_a_group =
      !Children(commands, name).empty() && (command == nullptr || command->options.empty());
  if (is_only_a_group && problem.empty()) {
    return BadInput("name a command.\n\n{}", app.help());
  }
  if (!problem.empty()) {
    return BadInput("{}. See `{} --help`.", problem, Trim(program.name + " " + name));
  }

  std::map<std::string, Arguments::Given> given;
  Collect(app, program, given);
  if (command != nullptr) Collect(*apps[name], *command, given);
  if (const Option* rest = RestOf(command)) {
    std::erase(given[rest->names].values = app.remaining(true), "--");
  }
  return Arguments(name, std::move(given));
}

int ExitStatus(const std::string& program, const absl::Status& status) {
  if (status.ok()) return 0;
  std::cerr << program << ": " << Printable(Message(status)) << '\n';
  if (absl::IsInvalidArgument(status) || absl::IsAlreadyExists(status)) return 2;
  return absl::IsCancelled(status) ? 130 : 3;
}

absl::Status Arguments::AddFile(const fs::path& file, const std::vector<Option>& options) {
  ASSIGN_OR_RETURN(const YamlMap map, YamlMap::Load(file));
  ASSIGN_OR_RETURN(const std::string version, map.Text("version"));
  if (!version.empty() && version != kSettingsVersion) {
    return map.Error("version",
                     fmt::format("is {}, and this release reads only {}. If a newer release wrote "
                                 "the file, upgrade Delta Bench.",
                                 Quote(version), kSettingsVersion));
  }
  std::vector<std::string> known = {"version"};
  std::ranges::transform(options, std::back_inserter(known), KeyOf);
  RETURN_IF_ERROR(map.AllowOnly(known));
  file_ = fs::absolute(file);
  return AddValues(map, options);
}

absl::StatusOr<Arguments> Arguments::Section(const Option& section,
                                             const std::vector<Option>& options) const {
  ASSIGN_OR_RETURN(const YamlMap root, YamlMap::Load(file_));
  ASSIGN_OR_RETURN(const YamlMap map, root.Map(KeyOf(section)));
  std::vector<std::string> known;
  std::ranges::transform(options, std::back_inserter(known), KeyOf);
  RETURN_IF_ERROR(map.AllowOnly(known));
  Arguments inner(command_, {});
  inner.file_ = file_;
  RETURN_IF_ERROR(inner.AddValues(map, options));
  return inner;
}

absl::Status Arguments::AddValues(const YamlMap& map, const std::vector<Option>& options) {
  const std::vector<std::string> present = map.Keys();
  for (const Option& option : options) {
    if (const std::string value = Variable(option.variable); !value.empty()) {
      given_.try_emplace(option.names, Given{{value}, option.variable});
    }
    const std::string key = KeyOf(option);
    if (std::ranges::find(present, key) == present.end()) continue;
    Given given{.source = map.Where(key), .folder = file_.parent_path()};
    if (option.kind == Option::Kind::kRepeated) {
      ASSIGN_OR_RETURN(given.values, map.TextList(key));
    } else if (option.kind != Option::Kind::kSection) {
      ASSIGN_OR_RETURN(given.values.emplace_back(), map.Text(key));
      if (given.values[0].empty()) continue;
    }
    given_.try_emplace(option.names, std::move(given));
  }
  return absl::OkStatus();
}

std::vector<fs::path> Arguments::Paths(const Option& option) const {
  std::vector<fs::path> paths;
  for (const std::string& text : List(option)) {
    paths.push_back(
        (fs::current_path() / given_.at(option.names).folder / text).lexically_normal());
  }
  return paths;
}

absl::StatusOr<fs::path> Arguments::Path(const Option& option) const {
  if (Has(option) && !Text(option).empty()) return Paths(option).back();
  if (file_.empty()) return Refuse(option, "a path");
  return BadInput("{}: {} is required. Add it.", file_.string(), Quote(KeyOf(option)));
}

absl::StatusOr<Address> Arguments::HostAndPort(const Option& option) const {
  if (std::optional<Address> address = Address::Parse(Text(option))) return *std::move(address);
  return Refuse(option, "HOST:PORT, such as 10.0.0.1:7443 or [::1]:7443");
}

std::string Arguments::Text(const Option& option) const {
  const std::vector<std::string> values = List(option);
  return values.empty() ? option.fallback : values.back();
}

std::vector<std::string> Arguments::List(const Option& option) const {
  return Has(option) ? given_.at(option.names).values : std::vector<std::string>();
}

std::vector<std::string> Arguments::Words(const Option& option) const {
  return absl::StrSplit(Has(option) ? Join(List(option), " ") : option.fallback,
                        absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
}

absl::StatusOr<bool> Arguments::IsOn(const Option& option) const {
  const std::string word = Lowercase(Text(option));
  bool is_on = word == "on";
  if (!Has(option) || is_on || word == "off" || absl::SimpleAtob(word, &is_on)) return is_on;
  return Refuse(option, "true or false");
}

absl::StatusOr<int64_t> Arguments::Gigabytes(const Option& option, double least) const {
  constexpr double kGigabyte = 1e9;
  double gigabytes = 0;
  if (absl::SimpleAtod(Text(option), &gigabytes) && gigabytes >= least && gigabytes <= 1e9) {
    return static_cast<int64_t>(gigabytes * kGigabyte);
  }
  return Refuse(option, fmt::format("a number of gigabytes from {:g} up, such as 20", least));
}

absl::Status Arguments::Refuse(const Option& option, const std::string& expected) const {
  const std::string source = Has(option) ? given_.at(option.names).source : FirstName(option);
  return BadInput("{} must be {}, not {}.", source, expected, Quote(Text(option)));
}

absl::StatusOr<std::string> Arguments::Choice(const Option& option,
                                              const std::vector<std::string>& choices) const {
  std::string word = Lowercase(Trim(Text(option)));
  if (std::ranges::find(choices, word) != choices.end()) return word;
  return BadInput("{}{}", Message(Refuse(option, "one of " + Join(choices, ", "))),
                  Suggestion(word, choices));
}

absl::StatusOr<uint64_t> Arguments::Integer(const Option& option, uint64_t least,
                                            uint64_t most) const {
  uint64_t number = 0;
  if (absl::SimpleAtoi(Text(option), &number) && number >= least && number <= most) return number;
  return Refuse(option, fmt::format("a whole number from {} to {}", least, most));
}

absl::StatusOr<int> Arguments::Count(const Option& option, int least, int most) const {
  ASSIGN_OR_RETURN(const uint64_t number, Integer(option, least, most));
  return static_cast<int>(number);
}

absl::StatusOr<double> Arguments::Seconds(const Option& option, double least,
                                          int most_hours) const {
  const std::string text = Lowercase(Trim(Text(option)));
  absl::Duration duration;
  if (absl::ParseDuration(text, &duration) || absl::ParseDuration(text + "s", &duration)) {
    const double seconds = absl::ToDoubleSeconds(duration);
    if (seconds >= least && seconds <= most_hours * 3600.0) return seconds;
  }
  return Refuse(option,
                fmt::format("a time from {}s to {}h, such as 90s or 10m", least, most_hours));
}

}  // namespace bench
