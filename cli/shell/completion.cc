#include <absl/strings/ascii.h>

#include "base/folders.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"

namespace bench {
namespace {

using namespace options;
using WordList = std::vector<std::string>;

const Option kShell{.names = "SHELL", .help = "bash, zsh or fish", .kind = kRequired};
// Each script calls back with this. It is a variable, since the line may hold a secret.
const Option kTypedLine{.names = "typed_line", .variable = "DELTA_BENCH_TYPED_LINE"};

constexpr const char* kBashScript = R"script(_benchctl() {
  mapfile -t COMPREPLY < <(
    DELTA_BENCH_TYPED_LINE=${COMP_LINE:0:COMP_POINT} "$1" completion bash 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]#*=}")
}
complete -o default -F _benchctl benchctl
)script";
constexpr const char* kZshScript = R"script(#compdef benchctl
_benchctl() {
  local -a found
  found=(${(f)"$(DELTA_BENCH_TYPED_LINE="${words[1,CURRENT]}" ${(Q)words[1]} completion zsh 2>/dev/null)"})
  compadd -a found || _files
}
if [[ $funcstack[1] == _benchctl ]]; then _benchctl; else compdef _benchctl benchctl; fi
)script";
constexpr const char* kFishScript = R"script(function __benchctl_words
    DELTA_BENCH_TYPED_LINE=(commandline -cp | string collect) benchctl completion fish 2>/dev/null
end
complete --command benchctl --arguments '(__benchctl_words)'
)script";

// What the words before the cursor amount to.
class TypedLine {
 public:
  explicit TypedLine(const WordList& words) : syntax_(AllSyntax()) {
    for (const std::string& word : words) Take(word);
  }

  WordList Candidates(const std::string& start) const {
    if (awaited_) return ValuesOf(*awaited_);
    WordList found;
    if (const size_t equals = start.find('='); equals != std::string::npos) {
      for (const std::string& value : ValuesOf(Flag(start.substr(0, equals)).value_or(Option())))
        found.push_back(start.substr(0, equals + 1) + value);
      return found;
    }
    if (start.starts_with('-')) {
      for (const Option& option : Options(/*flags=*/true))
        found.push_back(Split(option.names, ',')[0]);
      found.emplace_back("--help");
      return found;
    }
    const std::string parent = command_.name.empty() ? "" : command_.name + " ";
    for (const CommandSyntax& child : syntax_.commands) {
      if (child.name.starts_with(parent) &&
          child.name.find(' ', parent.size()) == std::string::npos)
        found.push_back(child.name.substr(parent.size()));
    }
    const std::vector<Option> places = Options(/*flags=*/false);
    return found.empty() && positionals_ < places.size() ? ValuesOf(places[positionals_]) : found;
  }

 private:
  std::vector<Option> Options(bool flags) const {
    std::vector<Option> chosen;
    for (const CommandSyntax* owner : {&command_, &syntax_.program}) {
      std::ranges::copy_if(owner->options, std::back_inserter(chosen), [&](const Option& option) {
        return flags ? option.names.starts_with('-') : absl::ascii_isupper(option.names[0]);
      });
    }
    return chosen;
  }

  std::optional<Option> Flag(const std::string& name) const {
    for (const Option& option : Options(/*flags=*/true)) {
      if (std::ranges::count(Split(option.names, ','), name) > 0) return option;
    }
    return std::nullopt;
  }

  void Take(const std::string& word) {
    if (const std::optional<Option> option = std::exchange(awaited_, std::nullopt)) {
      if (option->names == kProject.names) project_ = word;
    } else if (word.starts_with('-')) {
      const size_t equals = word.find('=');
      awaited_ = Flag(word.substr(0, equals));
      if (awaited_ && awaited_->kind == kSwitch) awaited_.reset();
      if (awaited_ && equals != std::string::npos) Take(word.substr(equals + 1));
    } else {
      const std::string longer(Trim(command_.name + " " + word));
      const auto child = std::ranges::find(syntax_.commands, longer, &CommandSyntax::name);
      if (child == syntax_.commands.end()) {
        ++positionals_;
      } else {
        command_ = *child;
      }
    }
  }

  // From the profile's catalog, so nothing is built, and no shared controller is called.
  absl::StatusOr<WordList> Listed(bool suites) const {
    std::map<std::string, Arguments::Given> given;
    if (!project_.empty()) given[kProject.names] = {{project_}};
    const Arguments arguments("completion", given);
    ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
    ASSIGN_OR_RETURN(const v1::ProjectDescription project,
                     session.Describe(ReadProject(arguments)));
    std::set<std::string> names;
    for (const v1::Case& listed : project.catalog()) {
      names.insert(suites ? listed.suite() : listed.name());
      if (suites) names.insert(listed.set().empty() ? "all" : listed.set());
    }
    if (suites) names.insert(project.benchmarks().begin(), project.benchmarks().end());
    // A shell would run what it is offered, once the user presses Enter.
    std::erase_if(names, [](const std::string& name) { return !IsMadeOf(name, "_-.:/"); });
    return WordList(names.begin(), names.end());
  }

  WordList ValuesOf(const Option& option) const {
    const bool is_suite = option.names == kSuite.names || option.names == kSuiteArgument.names;
    if (is_suite || option.names == kCase.names || option.names == "CASE")
      return Listed(is_suite).value_or(WordList());
    // A help that ends as "text, markdown or json" does lists the values.
    std::string list = option.help.substr(option.help.rfind(':') + 1);
    const size_t last = list.rfind(" or ");
    if (last == std::string::npos) return {};
    WordList values;
    for (const std::string& value : Split(list.replace(last, 3, ","), ',')) {
      values.emplace_back(Trim(value));
      if (!IsMadeOf(values.back(), "-")) return {};
    }
    return values;
  }

  const ProgramSyntax syntax_;
  CommandSyntax command_;
  size_t positionals_ = 0;
  std::optional<Option> awaited_;
  std::string project_ = Variable(kProject.variable);
};

absl::StatusOr<int> Complete(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string shell, arguments.Choice(kShell, {"bash", "zsh", "fish"}));
  std::string text = shell == "bash" ? kBashScript : (shell == "zsh" ? kZshScript : kFishScript);
  if (arguments.Has(kTypedLine)) {
    const std::string line = arguments.Text(kTypedLine);
    WordList words = Split(line, ' ');
    if (line.ends_with(' ')) words.emplace_back();
    text.clear();
    if (words.size() < 2) return 0;
    const std::string& start = words.back();
    for (const std::string& word :
         TypedLine({words.begin() + 1, words.end() - 1}).Candidates(start)) {
      if (word.starts_with(start)) text += word + "\n";
    }
  }
  RETURN_IF_ERROR(Print(text));
  return 0;
}

}  // namespace

CliCommand CompletionCommand() {
  return {
      {"completion",
       "Print what makes your shell complete benchctl's words",
       {kShell, kTypedLine},
       "  benchctl completion fish >~/.config/fish/completions/benchctl.fish\n"
       "  source <(benchctl completion bash)   # Put this in ~/.bashrc, or with zsh in ~/.zshrc"},
      Complete};
}

}  // namespace bench
