#include "agent/measure/sandbox_additions.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "proto/message_json.h"
#include "proto/work.h"
#include "security/object_store/options.h"

namespace bench {
namespace {

// Within a build: the checkout as the build has left it.
constexpr const char* kKeptCheckout = ".checkout";

absl::Status Unmask(const v1::Settings& settings, const fs::path& state, v1::Work& work) {
  const fs::path name = fs::path(VariablesFileName(settings)).filename();
  const absl::StatusOr<std::string> text = ReadFile(state / kCredentialsFolder / name, kMiB);
  if (!text.ok()) return BadInput("the job's secret variables are gone. Submit it again.");
  v1::Work unmasked;
  RETURN_IF_ERROR(MessageFromJson(*text, unmasked));
  *work.mutable_env() = unmasked.env();
  *work.mutable_base_env() = unmasked.base_env();
  *work.mutable_candidate_env() = unmasked.candidate_env();
  return absl::OkStatus();
}

// The launcher and bubblewrap get a sandbox's variables too, and must not obey an LD_PRELOAD.
std::string Disguised(const std::string& name) { return "BENCH_ENV_" + name; }

}  // namespace

absl::StatusOr<SandboxAdditions> SandboxAdditions::Prepare(const v1::JobSpec& spec,
                                                           const Cache& cache,
                                                           const fs::path& state) {
  SandboxAdditions made;
  made.work_ = spec.work();
  if (spec.work().has_secrets()) RETURN_IF_ERROR(Unmask(spec.settings(), state, made.work_));
  for (const fs::path mount : spec.work().mounts()) {
    std::error_code error;
    const fs::path real = fs::canonical(mount, error);
    if (error) return BadInput("cannot mount {}: {}.", Quote(mount.string()), error.message());
    if (!RelativeTo(real, state).empty())
      return BadInput("cannot mount {}, which is Delta Bench's own.", Quote(mount.string()));
    if (const fs::path within = RelativeTo(state, real); !within.empty())
      made.hidden_.push_back(mount / within);
    made.mounts_.push_back(mount);
  }
  std::ranges::sort(made.mounts_);
  if (!HasCases(spec.work())) return made;
  const std::string json = MessageToJson(spec.work());
  ASSIGN_OR_RETURN(made.work_folder_,
                   cache.FindOrMake("files", ContentKey({json}), [&](auto& folder) {
                     return WriteFile(folder / "work.json", json);
                   }));
  return made;
}

void SandboxAdditions::AddTo(Sandbox& sandbox, const BuiltSide& built) const {
  sandbox.mounts = mounts_;
  sandbox.hidden = hidden_;
  for (const auto& [name, value] : VariablesOfSide(work_, built.is_candidate)) {
    sandbox.variables[Disguised(name)] = value;
    if (LooksSecret(name, value)) sandbox.secrets.push_back(value);
  }
  if (built.added) {
    sandbox.folders.push_back({"BENCH_ADDED", built.added->out});
    for (const fs::path& toolchain : built.added->sandbox.toolchains) {
      if (std::ranges::count(sandbox.toolchains, toolchain) == 0)
        sandbox.toolchains.push_back(toolchain);
    }
  }
  if (work_folder_.empty() || !built.added) return;
  sandbox.folders.push_back({"BENCH_WORK", work_folder_});
  sandbox.folders.push_back({"BENCH_ADAPTER", built.added->files});
  for (const fs::path& out : {built.added->out, built.out}) {
    // A link that the build has made could lead anywhere on this machine.
    std::error_code ignored;
    if (!fs::is_directory(fs::symlink_status(out / kKeptCheckout, ignored))) continue;
    return sandbox.folders.push_back({"BENCH_SRC", out / kKeptCheckout});
  }
}

std::string SandboxAdditions::HarnessOf(const BuiltSide& built, const std::string& prelude) const {
  std::string script;
  for (const auto& [name, unused] : VariablesOfSide(work_, built.is_candidate))
    script += fmt::format("export {0}=\"${1}\"; unset {1}; ", name, Disguised(name));
  return script + prelude + built.side->recipe().harness();
}

std::string SandboxAdditions::KeyOf(const BuiltSide& built) const {
  if (!ChangesTheWork(work_)) return "";
  std::vector<std::string> parts(mounts_.begin(), mounts_.end());
  if (built.added) parts.push_back(built.added->key);
  for (const auto& [name, value] : VariablesOfSide(work_, built.is_candidate))
    parts.insert(parts.end(), {name, value});
  return ContentKey(parts);
}

}  // namespace bench
