#include "cli/jobs/work_flags.h"

#include "base/folders.h"
#include "base/git.h"
#include "base/text.h"
#include "cli/connect.h"
#include "cli/jobs/script_flag.h"
#include "cli/jobs/side_flags.h"
#include "cli/jobs/variable_flags.h"
#include "cli/options.h"
#include "proto/work.h"

namespace bench {
namespace {

using namespace options;

// Every commit of the default project that can be built has this file.
constexpr const char* kSignOfDefaultProject = "python/deltalake/__init__.py";

Option Repeated(const char* name, const char* value_name, const char* help) {
  return {.names = name, .value_name = value_name, .help = help, .kind = Option::Kind::kRepeated};
}

const Option kScript = Repeated("--script", "FILE[:A-B]",
                                "Measure this script or notebook, or its lines A\nto B, or each of "
                                "its functions named bench_NAME");
const Option kScriptArg = Repeated("--script-arg", "TEXT", "One more argument for the script");
const Option kShellCommand =
    Repeated("--command", "TEXT", "Measure this shell command, in each side's\nbuilt checkout");
const Option kPrepare{"--prepare", "TEXT", "Run this before each step of a --command"};
const Option kPytest = Repeated("--pytest", "PATH", "Measure the pytest-benchmark tests there");
const Option kCargoBench =
    Repeated("--cargo-bench", "TARGET", "Measure that criterion or divan target");
const Option kFeatures = Repeated("--features", "LIST", "Cargo features for --cargo-bench");
const Option kOwnTable =
    Repeated("--table", "PATH|URL",
             "Measure opening, listing and scanning that\nDelta table, which is only read");
const Option kMount = Repeated("--mount", "PATH", "Let the work read that file or folder");
const Option kCopy =
    Repeated("--copy", "PATH", "The same, but each step gets a fresh copy that\nit may write");
const Option kWith = Repeated("--with", "PACKAGE", "Install this Python package on both sides");
const Option kPython{.names = "--python",
                     .help = "Build commits as Python wheels, and measure\nthose",
                     .kind = Option::Kind::kSwitch};

absl::StatusOr<std::vector<std::string>> ValuesOf(const Arguments& arguments,
                                                  const Option& option) {
  std::vector<std::string> values = arguments.List(option);
  for (const std::string& value : values) {
    // It may be a secret, so the message leaves it out.
    if (Trim(value).empty() || Printable(value) != value)
      return BadInput("{} needs UTF-8 text, without control characters.", option.names);
  }
  return values;
}

// Links stay as they are, since the work will open the path as the user knows it.
absl::StatusOr<fs::path> ExistingPath(const Option& option, std::string typed) {
  if (typed.starts_with("~/")) typed.replace(0, 1, Variable("HOME"));
  fs::path path = fs::absolute(typed).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (Exists(path) && PrintableLine(path.string()) == path.string()) return path;
  return BadInput("{} needs a path on this machine, and there is no {}.", option.names,
                  Quote(typed));
}

absl::Status ReadPaths(const Arguments& arguments, v1::Work& work) {
  for (std::string typed : arguments.List(kScript)) {
    ASSIGN_OR_RETURN(v1::Work::Script script, TakeLines(typed));
    ASSIGN_OR_RETURN(const fs::path path, ExistingPath(kScript, typed));
    script.set_path(path);
    if (std::ranges::count(work.scripts(), PathWithLines(script), PathWithLines) > 0) continue;
    ASSIGN_OR_RETURN(*script.mutable_text(), ReadScript(path));
    *work.add_scripts() = std::move(script);
  }
  for (const std::string& typed : arguments.List(kCopy)) {
    ASSIGN_OR_RETURN(*work.add_copies(), ExistingPath(kCopy, typed));
  }
  for (const std::string& typed : arguments.List(kMount)) {
    ASSIGN_OR_RETURN(*work.add_mounts(), ExistingPath(kMount, typed));
  }
  for (const std::string& typed : arguments.List(kOwnTable)) {
    if (typed.find("://") != std::string::npos) {
      work.add_tables(PrintableLine(typed.substr(0, typed.find_last_not_of('/') + 1)));
      continue;
    }
    ASSIGN_OR_RETURN(const fs::path path, ExistingPath(kOwnTable, typed));
    if (!IsFolder(path / "_delta_log"))
      return BadInput("{} is no Delta table, since it has no folder _delta_log.", Quote(typed));
    work.add_tables(path);
  }
  return absl::OkStatus();
}

// Tests that lie in the repository come from its commits. Others are the user's own, and mounted.
void AddPytest(const std::string& typed, const fs::path& repository, bool is_shared,
               v1::Work& work) {
  const std::string file = typed.substr(0, typed.find("::"));
  const std::string test = typed.substr(file.size());
  const fs::path here = fs::weakly_canonical(fs::absolute(file));
  const bool is_in_repository = repository.is_absolute() && fs::path(file).is_relative() &&
                                !file.starts_with("..") && Exists(repository / file);
  if (is_shared || is_in_repository || !Exists(here))
    return work.add_pytest(fs::path(file).lexically_normal().string() + test);
  if (const fs::path within = RelativeTo(here, repository); !within.empty())
    return work.add_pytest(within.string() + test);
  work.add_pytest(here.string() + test);
  work.add_mounts(IsFolder(here) ? here : here.parent_path());
}

void NoteFolder(v1::Work& work) {
  work.set_folder(PrintableLine(fs::current_path().string()));
  work.set_home(PrintableLine(Variable("HOME")));
}

}  // namespace

std::vector<Option> WithWorkOptions(std::vector<Option> own) {
  return WithSideOptions(
      WithGroup(std::move(own), "Your own work",
                {kScript, kScriptArg, kShellCommand, kPrepare, kPytest, kCargoBench, kFeatures,
                 kOwnTable, kMount, kCopy, kWith, kEnv, kPython, kBuild}));
}

void InferProject(const Arguments& arguments, const std::vector<std::string>& refs,
                  v1::ProjectChoice& choice) {
  const bool is_of_repository =
      arguments.Has(kPytest) || arguments.Has(kCargoBench) || arguments.Has(kShellCommand);
  const auto is_release = [](const std::string& ref) {
    return ref.find(':') != std::string::npos && !Lowercase(ref).starts_with("pr:");
  };
  if (arguments.Has(kProject) || arguments.Has(kBuild) || UsesSharedController(arguments) ||
      !(is_of_repository || arguments.Has(kScript)) || std::ranges::any_of(refs, is_release))
    return;
  if (choice.repository().empty()) {
    const Git here(fs::current_path());
    const auto is_here = [&](const std::string& ref) {
      return here.Ask({"rev-parse", "--verify", "--end-of-options", ref + "^{commit}"}).has_value();
    };
    // A script alone is usually about the default project, wherever it lies.
    if (std::ranges::count(refs, ".") == 0 &&
        !(is_of_repository && std::ranges::all_of(refs, is_here)))
      return;
    choice.set_repository(here.Ask({"rev-parse", "--show-toplevel"}).value_or(""));
  }
  if (IsFolder(choice.repository()) &&
      !Git(choice.repository())
           .Ask({"cat-file", "-e", fmt::format("HEAD:{}", kSignOfDefaultProject)}))
    choice.set_project(kAnyProject);
}

absl::Status ReadWork(const Arguments& arguments, JobRequest& request) {
  v1::Work work;
  for (const auto& [option, field] : {std::pair{&kShellCommand, work.mutable_commands()},
                                      {&kCargoBench, work.mutable_cargo_benches()},
                                      {&kWith, work.mutable_requirements()}}) {
    ASSIGN_OR_RETURN(const std::vector<std::string> values, ValuesOf(arguments, *option));
    field->Add(values.begin(), values.end());
  }
  for (const Option* option : {&kPrepare, &kBuild, &kPytest})
    RETURN_IF_ERROR(ValuesOf(arguments, *option).status());
  for (const std::string& argument : arguments.List(kScriptArg)) {
    if (Printable(argument) != argument)
      return arguments.Refuse(kScriptArg, "UTF-8 text, without control characters");
    work.add_script_arguments(argument);
  }
  for (const std::string& name : arguments.Words(kFeatures))
    work.add_cargo_features(PrintableLine(name));
  work.set_prepare(arguments.Text(kPrepare));
  work.set_build(arguments.Text(kBuild));
  work.set_python(arguments.Has(kPython));
  RETURN_IF_ERROR(ReadSides(arguments, request.submission.kind(), work));
  RETURN_IF_ERROR(ReadPaths(arguments, work));
  for (const std::string& typed : arguments.List(kPytest))
    AddPytest(typed, request.submission.project().repository(), UsesSharedController(arguments),
              work);
  RETURN_IF_ERROR(ReadVariables(arguments, work, request.variables));
  if (!work.mounts().empty() || !work.tables().empty() || !work.copies().empty() ||
      !work.scripts().empty())
    NoteFolder(work);
  if (work.ByteSizeLong() > 0) *request.submission.mutable_work() = std::move(work);
  return absl::OkStatus();
}

void NoteFolderForFileRefs(v1::Submission& submission) {
  for (const std::string& ref : {submission.base_ref(), submission.candidate_ref()}) {
    const size_t colon = ref.find(':');
    if (colon != std::string::npos &&
        (ref.substr(colon + 1).starts_with("~/") || Exists(ref.substr(colon + 1))))
      NoteFolder(*submission.mutable_work());
  }
}

}  // namespace bench
