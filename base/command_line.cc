#include "base/command_line.h"

#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/folders.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr double kMaxSeconds = 30 * 24 * 3600;

std::string FirstName(const Option& option) { return Split(option.names, ',')[0]; }

void Declare(CLI::App& app, const CommandSyntax& syntax) {
  app.footer(syntax.examples.empty() ? "" : "Examples:\n" + syntax.examples);
  for (const Option& option : syntax.options) {
    std::string help = option.help;
    if (!option.fallback.empty()) help += fmt::format(" [{}]", option.fallback);
    if (!option.variable.empty()) help += fmt::format("\n(or set {})", option.variable);
    if (option.kind == Option::Kind::kSwitch) {
      app.add_flag(option.names, std::as_const(help))->disable_flag_override();
      continue;
    }
    CLI::Option* added = app.add_option(option.names, CLI::callback_t(), help);
    added->type_name(option.value_name)->required(option.kind == Option::Kind::kRequired);
    if (option.names.starts_with('-')) added->take_all();
  }
}

void Collect(const CLI::App& app, const CommandSyntax& syntax,
             std::map<std::string, Arguments::Given>& given) {
  for (const Option& option : syntax.options) {
    const CLI::Option& parsed = *app.get_option(FirstName(option));
    if (parsed.count() > 0) {
      given[option.names] = {parsed.results(), FirstName(option)};
    } else if (const std::string value = Variable(option.variable); !value.empty()) {
      given[option.names] = {{value}, option.variable};
    }
  }
}

absl::Status RefuseExtras(const CLI::App& app, const CommandSyntax& program,
                          const std::vector<CommandSyntax>& commands,
                          const CommandSyntax* command) {
  for (const std::string& extra : app.remaining(true)) {
    if (extra == "--") continue;
    std::vector<std::string> known;
    if (extra.starts_with('-')) {
      for (const CommandSyntax* syntax : {command, &program}) {
        for (const Option& option : syntax ? syntax->options : std::vector<Option>()) {
          if (option.names.starts_with('-')) known.push_back(FirstName(option));
        }
      }
      known.emplace_back("--help");
      const std::string flag = extra.substr(0, extra.find('='));  // The value may be a secret.
      return BadInput("unknown flag {}.{}", Quote(flag), Suggestion(flag, known));
    }
    if (command != nullptr) return BadInput("unexpected argument {}.", Quote(extra));
    for (const CommandSyntax& syntax : commands) known.push_back(syntax.name);
    return BadInput("unknown command {}.{}", Quote(extra), Suggestion(extra, known));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<Arguments>> ParseCommandLine(
    const CommandSyntax& program, const std::vector<CommandSyntax>& commands, int argc,
    const char* const* argv) {
  CLI::App app(program.summary, program.name);
  app.allow_extras()->fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", program.name + " " DELTA_BENCH_VERSION);
  app.get_formatter()->column_width(30);
  Declare(app, program);
  for (const CommandSyntax& syntax : commands) {
    Declare(*app.add_subcommand(syntax.name, syntax.summary), syntax);
  }

  std::string problem;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    problem = PrintableLine(error.what());
  }
  const auto chosen = std::ranges::find_if(
      commands, [&](const CommandSyntax& syntax) { return app.got_subcommand(syntax.name); });
  const CommandSyntax* command = chosen == commands.end() ? nullptr : &*chosen;
  RETURN_IF_ERROR(RefuseExtras(app, program, commands, command));
  if (command == nullptr && !commands.empty() && problem.empty()) {
    return BadInput("name a command.\n\n{}", app.help());
  }
  const std::string name = command == nullptr ? "" : command->name;
  if (!problem.empty()) {
    return BadInput("{}. See `{} --help`.", problem, Trim(program.name + " " + name));
  }

  std::map<std::string, Arguments::Given> given;
  Collect(app, program, given);
  if (command != nullptr) Collect(*app.get_subcommand(name), *command, given);
  return Arguments(name, std::move(given));
}

int ExitStatus(const std::string& program, const absl::Status& status) {
  if (status.ok()) return 0;
  std::cerr << program << ": " << Printable(Message(status)) << '\n';
  if (absl::IsInvalidArgument(status)) return 2;
  return absl::IsCancelled(status) ? 130 : 3;
}

std::string Arguments::Text(const Option& option) const {
  return Has(option) ? List(option).back() : option.fallback;
}

std::vector<std::string> Arguments::List(const Option& option) const {
  return Has(option) ? given_.at(option.names).values : std::vector<std::string>();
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

absl::StatusOr<double> Arguments::Seconds(const Option& option, double least) const {
  const std::string text = Lowercase(Trim(Text(option)));
  absl::Duration duration;
  if (absl::ParseDuration(text, &duration) || absl::ParseDuration(text + "s", &duration)) {
    const double seconds = absl::ToDoubleSeconds(duration);
    if (seconds >= least && seconds <= kMaxSeconds) return seconds;
  }
  return Refuse(option, fmt::format("a time from {}s to 720h, such as 90s or 10m", least));
}

}  // namespace bench
