#include "report/repeat.h"

#include <fmt/core.h>

#include "base/text.h"
#include "proto/work.h"

namespace bench {

std::string FlagsOfWork(const v1::JobSpec& spec) {
  const v1::Work& work = spec.work();
  std::string flags;
  const auto add = [&](const char* flag, const auto& values) {
    for (const std::string& value : values) {
      if (!value.empty()) flags += fmt::format(" {} {}", flag, ShellWord(value));
    }
  };
  // The suite's name stands for all of it.
  if (!work.suite().empty()) return flags;
  for (const v1::Work::Script& script : work.scripts())
    add("--script", std::array{PathWithLines(script)});
  for (const std::string& argument : work.script_arguments())
    flags += (argument.empty() ? " --script-arg " : " --script-arg=") + ShellWord(argument);
  add("--command", work.commands());
  add("--pytest", work.pytest());
  add("--cargo-bench", work.cargo_benches());
  add("--features", work.cargo_features());
  add("--table", work.tables());
  add("--mount", work.mounts());
  add("--copy", work.copies());
  add("--with", work.requirements());
  add("--env", ShownVariables(work.env()));
  add("--base-env", ShownVariables(work.base_env()));
  add("--candidate-env", ShownVariables(work.candidate_env()));
  add("--prepare", std::array{work.prepare()});
  add("--build", std::array{work.build()});
  return flags;
}

std::string CommandToRepeat(const v1::JobSpec& spec) {
  const v1::Settings& settings = spec.settings();
  const auto name = [](const v1::Side& side) {
    const bool is_commit =
        side.version().empty() && !side.uncommitted_edits() && !side.commit().empty();
    return ShellWord(is_commit ? side.commit() : side.ref());
  };
  std::string command = fmt::format("./benchctl compare {} {} {}", name(spec.base()),
                                    name(spec.candidate()), ShellWord(settings.suite()));
  for (const std::string& glob : settings.cases()) command += " --case=" + ShellWord(glob);
  if (settings.has_margin()) command += fmt::format(" --margin {:g}", settings.margin());
  if (spec.work().python()) command += " --python";
  return command + FlagsOfWork(spec) +
         fmt::format(
             " --project {} --scale {} --noise-threshold {:g} --max-pairs {} --budget {:g}s",
             ShellWord(spec.project()), ShellWord(settings.scale()), settings.noise_threshold(),
             settings.max_pairs(), settings.budget_seconds());
}

}  // namespace bench
