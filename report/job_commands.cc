#include "report/job_commands.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/versions.h"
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

// Those that say what is measured and where it comes from, each after a space.
std::string FlagsOfJob(const v1::JobSpec& spec) {
  const v1::Settings& settings = spec.settings();
  std::string flags = FlagsOfWork(spec.work()) + FlagsOfStore(settings) + " --project " +
                      ShellWord(spec.profile_file().empty() ? spec.project() : spec.profile_file());
  if (!spec.repository().empty()) flags += " --repo " + ShellWord(spec.repository());
  if (settings.seed() != kUsualSeed) flags += fmt::format(" --seed {}", settings.seed());
  if (!settings.scale().empty() && settings.scale() != "sf1")
    flags += " --scale " + ShellWord(settings.scale());
  if (settings.no_sandbox()) flags += " --no-sandbox";
  return spec.work().python() ? flags + " --python" : flags;
}

std::string FlagOfCase(const std::string& name) { return " --case=" + ShellWord(name); }

std::string FlagOfSuite(const std::string& suite) {
  return suite.empty() || suite == "all" ? "" : " --suite " + ShellWord(suite);
}

// Their values are not stored, so they come from the shell's variables.
std::string FlagsOfSecrets(const v1::Work& work) {
  std::string flags;
  for (const auto& [flag, pairs] : {std::pair("--env", &work.env()),
                                    {"--base-env", &work.base_env()},
                                    {"--candidate-env", &work.candidate_env()}}) {
    for (const std::string& pair : *pairs) {
      if (work.has_secrets() && IsMaskedVariable(pair))
        flags += fmt::format(" {} {}", flag, ShellWord(pair.substr(0, pair.find('='))));
    }
  }
  return flags;
}

bool IsCommit(const v1::Side& side) {
  return side.version().empty() && !side.uncommitted_edits() && !side.commit().empty();
}

std::string PinnedSides(const v1::JobSpec& spec) {
  const auto name = [](const v1::Side& side) {
    return ShellWord(IsCommit(side) ? side.commit() : side.ref());
  };
  return name(spec.base()) + " " + name(spec.candidate());
}

}  // namespace

std::string CommandToRepeat(const v1::JobSpec& spec) {
  const v1::Settings& settings = spec.settings();
  std::string command =
      fmt::format("benchctl compare {} {}", PinnedSides(spec), ShellWord(settings.suite()));
  for (const std::string& glob : settings.cases()) command += " --case=" + ShellWord(glob);
  if (settings.has_margin()) command += fmt::format(" --margin {:g}", settings.margin());
  if (settings.affected()) command += " --affected";
  if (settings.warmup() != 1) command += fmt::format(" --warmup {}", settings.warmup());
  // Only --timeout makes the two equal.
  if (settings.step_timeout_seconds() == settings.answer_timeout_seconds() &&
      settings.step_timeout_seconds() > 0)
    command += fmt::format(" --timeout {:g}s", settings.step_timeout_seconds());
  return command + FlagsOfJob(spec) +
         fmt::format(" --noise-threshold {:g} --max-pairs {} --budget {:g}s",
                     settings.noise_threshold(), settings.max_pairs(), settings.budget_seconds());
}

std::string CommandToCompare(const v1::JobSpec& spec, const std::string& base,
                             const std::string& candidate, const std::string& suite,
                             const std::vector<std::string>& cases) {
  std::string command = fmt::format("benchctl compare {} {}{}{}", ShellWord(base),
                                    ShellWord(candidate), FlagsOfJob(spec), FlagOfSuite(suite));
  for (const std::string& name : cases) command += FlagOfCase(name);
  return command;
}

std::string CommandToExplainTags(const v1::JobSpec& spec, const std::string& case_name) {
  v1::JobSpec of_tags = spec;
  if (spec.base().is_python_of_tag()) of_tags.mutable_work()->set_python(true);
  return CommandToCompare(of_tags, spec.base().tag(), spec.candidate().tag(),
                          spec.settings().suite(), {case_name}) +
         " --explain";
}

std::string CommandToBisect(const v1::JobSpec& spec, const std::string& case_name) {
  const v1::Side& base = spec.base();
  const v1::Side& candidate = spec.candidate();
  const auto kind = [](const v1::Side& side) { return side.ref().substr(0, side.ref().find(':')); };
  const bool are_releases = !base.version().empty() && base.tree().empty() &&
                            !candidate.version().empty() && kind(base) == kind(candidate) &&
                            IsOlderVersion(base.version(), candidate.version());
  const bool are_commits = IsCommit(base) && IsCommit(candidate) && base.trusted() &&
                           base.commit() != candidate.commit() &&
                           base.committed_unix_seconds() <= candidate.committed_unix_seconds();
  if ((!are_releases && !are_commits) || base.recipe().harness().empty() ||
      AreEquippedApart(spec.work()))
    return "";
  return "benchctl bisect " + PinnedSides(spec) + FlagsOfJob(spec) +
         FlagOfSuite(spec.settings().suite()) + FlagOfCase(case_name);
}

std::string CommandToContinue(const v1::Report& report) {
  return fmt::format("benchctl continue {}{}", report.job(), FlagsOfSecrets(report.spec().work()));
}

std::string CommandToExplain(const v1::Report& report, const std::string& case_name) {
  return fmt::format("benchctl explain {}{} {}{}", report.job(),
                     FlagsOfSecrets(report.spec().work()), case_name.starts_with('-') ? "-- " : "",
                     ShellWord(case_name));
}

}  // namespace bench
