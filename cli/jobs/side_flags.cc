#include "cli/jobs/side_flags.h"

#include "base/folders.h"
#include "base/text.h"
#include "cli/jobs/variable_flags.h"
#include "cli/options.h"

namespace bench {
namespace {

using namespace options;

struct OptionsOfSide {
  const Option& variables;
  Option with;
  Option interpreter;
  Option patch;
};

Option ForSide(const char* name, const char* value_name, const char* help) {
  return {.names = name, .value_name = value_name, .help = help, .kind = Option::Kind::kRepeated};
}

constexpr const char* kLikewise = "The same, for the candidate alone";
const Option kInterpreter{"--interpreter", "PATH", "Run both sides with this Python"};

const OptionsOfSide& OptionsOf(bool is_candidate) {
  static const OptionsOfSide base{
      kBaseEnv,
      ForSide("--base-with", "PACKAGE",
              "Install this Python package, or this version of\nit, for the base alone"),
      {"--base-interpreter", "PATH", "Run the base alone with this Python"},
      ForSide("--base-patch", "CRATE=SOURCE",
              "Build the base with this crate from a PATH,\nat a VERSION, or from URL@REF")};
  static const OptionsOfSide candidate{kCandidateEnv,
                                       ForSide("--candidate-with", "PACKAGE", kLikewise),
                                       {"--candidate-interpreter", "PATH", kLikewise},
                                       ForSide("--candidate-patch", "CRATE=SOURCE", kLikewise)};
  return is_candidate ? candidate : base;
}

std::string FullPath(std::string typed) {
  if (typed.starts_with("~/")) typed.replace(0, 1, Variable("HOME"));
  return fs::absolute(typed).lexically_normal();
}

absl::StatusOr<std::string> ReadInterpreter(const Arguments& arguments, const Option& option) {
  if (!arguments.Has(option)) return "";
  const std::string typed = arguments.Text(option);
  // A bare name is looked up, as the shell would.
  const bool is_name = typed.find('/') == std::string::npos;
  for (const std::string& folder : Split(is_name ? Variable("PATH") : "", ':')) {
    if (Exists(fs::path(folder) / typed)) return PrintableLine(FullPath(fs::path(folder) / typed));
  }
  if (!typed.empty() && Exists(FullPath(typed)) && !IsFolder(FullPath(typed)))
    return PrintableLine(FullPath(typed));
  return arguments.Refuse(option, "the path of a Python program, such as /usr/bin/python3.13");
}

// A folder, also one before @REF, gets its full path.
std::string WithFullPath(const std::string& patch) {
  const size_t source = patch.find('=') + 1;
  if (source == 0) return patch;
  for (const size_t end : {patch.size(), patch.rfind('@')}) {
    if (end == std::string::npos || end <= source) continue;
    const std::string folder = FullPath(patch.substr(source, end - source));
    if (IsFolder(folder)) return patch.substr(0, source) + folder + patch.substr(end);
  }
  return patch;
}

}  // namespace

std::vector<Option> WithSideOptions(std::vector<Option> own) {
  const OptionsOfSide& base = OptionsOf(false);
  const OptionsOfSide& candidate = OptionsOf(true);
  return WithGroup(std::move(own), "What differs between the sides",
                   {base.variables, candidate.variables, base.with, candidate.with, kInterpreter,
                    base.interpreter, candidate.interpreter, base.patch, candidate.patch});
}

absl::Status ReadSides(const Arguments& arguments, v1::JobKind kind, v1::Work& work) {
  ASSIGN_OR_RETURN(*work.mutable_interpreter(), ReadInterpreter(arguments, kInterpreter));
  for (const bool is_candidate : {false, true}) {
    const OptionsOfSide& flags = OptionsOf(is_candidate);
    v1::Work::OfSide side;
    for (const std::string& package : arguments.List(flags.with))
      side.add_requirements(PrintableLine(Trim(package)));
    for (const std::string& patch : arguments.List(flags.patch))
      side.add_patches(PrintableLine(WithFullPath(patch)));
    ASSIGN_OR_RETURN(*side.mutable_interpreter(), ReadInterpreter(arguments, flags.interpreter));
    const bool is_given = side.ByteSizeLong() > 0;
    if (is_candidate && kind == v1::RUN && (is_given || arguments.Has(flags.variables)))
      return BadInput("`run` has no candidate. Use --env, --with, --interpreter or --base-patch.");
    if (is_given && kind == v1::CALIBRATE)
      return BadInput("`calibrate` needs two equal sides. Use --with or --interpreter.");
    if (is_given) *(is_candidate ? work.mutable_of_candidate() : work.mutable_of_base()) = side;
  }
  return absl::OkStatus();
}

}  // namespace bench
