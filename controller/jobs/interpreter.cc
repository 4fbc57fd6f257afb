#include "controller/jobs/interpreter.h"

#include "base/subprocess.h"
#include "base/text.h"

namespace bench {

absl::StatusOr<v1::Interpreter> PinInterpreter(const std::string& path,
                                               const Cancelled& cancelled) {
  constexpr double kPatienceSeconds = 60;
  constexpr const char* kQuestion =
      "import os, platform, sys; print(os.path.realpath(sys._base_executable), "
      "os.path.realpath(sys.base_prefix), platform.python_version(), sys.version_info >= (3, 11), "
      "sep='\\n')";
  const auto ask = [&](std::vector<std::string> arguments) {
    return Run({.arguments = std::move(arguments), .patience_seconds = kPatienceSeconds},
               cancelled);
  };
  const absl::StatusOr<Completed> said = ask({path, "-I", "-c", kQuestion});
  const std::vector<std::string> lines = Split(Printable(said.ok() ? said->output : ""), '\n');
  if (lines.size() != 4 || lines[3] != "True") {
    return BadInput(
        "{} is not Python 3.11 or later, which the harnesses need. Name such a program.",
        Quote(path));
  }
  const absl::StatusOr<Completed> pip = ask({lines[0], "-I", "-c", "import pip"});
  if (!pip.ok() || !pip->succeeded()) {
    return BadInput("{} has no pip, which chooses the wheels for it. Run: {} -m ensurepip",
                    Quote(lines[0]), ShellWord(lines[0]));
  }
  v1::Interpreter interpreter;
  interpreter.set_path(lines[0]);
  interpreter.set_prefix(lines[1]);
  interpreter.set_version(lines[2]);
  return interpreter;
}

}  // namespace bench
