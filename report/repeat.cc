#include "report/repeat.h"

#include <fmt/core.h>

#include "base/text.h"
#include "proto/work.h"

namespace bench {

namespace {

std::string FlagsOfWork(const v1::Work& work) {
  std::string flags;
  const auto add = [&](const char* flag, const auto& values) {
    for (const std::string& value : values) {
      if (!value.empty()) flags += fmt::format(" {} {}", flag, ShellWord(value));
    }
  };
  add("--interpreter", std::array{work.interpreter()});
  add("--base-with", work.of_base().requirements());
  add("--candidate-with", work.of_candidate().requirements());
  add("--base-interpreter", std::array{work.of_base().interpreter()});
  add("--candidate-interpreter", std::array{work.of_candidate().interpreter()});
  add("--base-patch", work.of_base().patches());
  add("--candidate-patch", work.of_candidate().patches());
  // The suite's name stands for the rest.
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

std::string FlagsOfStore(const v1::Settings& settings) {
  std::string flags;
  if (UsesGivenStore(settings)) {
    flags += " --storage-backend " + ShellWord(settings.storage_backend());
    for (const std::string& option : settings.storage_options()) {
      const bool follows_from_table =
          settings.store_is_read_only() && option.starts_with("table_root=");
      if (!follows_from_table) flags += " --storage-option " + ShellWord(option);
    }
  }
  if (settings.starts_store() || settings.storage_latency_seconds() > 0)
    flags += fmt::format(" --storage-latency {:g}ms", 1e3 * settings.storage_latency_seconds());
  if (settings.storage_bytes_per_second() > 0)
    flags +=
        fmt::format(" --storage-bandwidth {:g}MB/s", settings.storage_bytes_per_second() / 1e6);
  return flags;
}

}  // namespace

std::string FlagsOfJob(const v1::JobSpec& spec) {
  constexpr uint64_t kUsualSeed = 42;
  const v1::Settings& settings = spec.settings();
  std::string flags = FlagsOfWork(spec.work()) + FlagsOfStore(settings) + " --project " +
                      ShellWord(spec.profile_file().empty() ? spec.project() : spec.profile_file());
  if (!spec.repository().empty()) flags += " --repo " + ShellWord(spec.repository());
  if (settings.seed() != kUsualSeed) flags += fmt::format(" --seed {}", settings.seed());
  if (settings.no_sandbox()) flags += " --no-sandbox";
  return flags + " --scale " + ShellWord(settings.scale());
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
  return command + FlagsOfJob(spec) +
         fmt::format(" --noise-threshold {:g} --max-pairs {} --budget {:g}s",
                     settings.noise_threshold(), settings.max_pairs(), settings.budget_seconds());
}

}  // namespace bench
