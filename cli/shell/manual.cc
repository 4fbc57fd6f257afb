#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace bench {
namespace {

// One line of text, which roff takes for no request.
std::string Roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", " "}}) + "\n";
}

std::string OptionsAndExamples(const CommandSyntax& syntax) {
  std::string page;
  for (const Option& option : syntax.options) {
    if (absl::ascii_islower(option.names[0])) continue;
    const std::string names = Join(Split(option.names, ','), ", ") + " " + option.value_name;
    page += ".TP\n.B\n" + Roff(std::string(Trim(names))) + Roff(HelpOf(option));
  }
  page += ".PP\n.nf\n";
  for (const std::string& line : Split(syntax.examples, '\n')) page += Roff(line);
  return page + ".fi\n";
}

absl::StatusOr<int> Manual(const Arguments& /*arguments*/) {
  const auto [program, commands] = AllSyntax();
  std::string page = fmt::format(
      ".TH BENCHCTL 1 \"\" \"Delta Bench\"\n.SH NAME\nbenchctl \\- {}\n.SH SYNOPSIS\n"
      "benchctl COMMAND [ARGUMENTS] [FLAGS]\n.SH \"FLAGS OF EVERY COMMAND\"\n{}",
      program.summary, OptionsAndExamples(program));
  std::string heading;
  for (const CommandSyntax& command : commands) {
    if (command.name.find(' ') == std::string::npos && command.heading != heading)
      page += ".SH\n" + Roff(absl::AsciiStrToUpper(heading = command.heading));
    page += ".SS\n" + Roff("benchctl " + command.name) + Roff(command.summary + ".") +
            OptionsAndExamples(command);
  }
  RETURN_IF_ERROR(Print(page));
  return 0;
}

}  // namespace

CliCommand ManualCommand() {
  return {{"manual",
           "Print the help of all commands, as a page for man",
           {},
           "  benchctl manual | man -l -"},
          Manual};
}

}  // namespace bench
