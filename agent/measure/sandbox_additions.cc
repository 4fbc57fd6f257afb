#include "agent/measure/sandbox_additions.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "proto/message_json.h"
#include "proto/work.h"

namespace bench {
namespace {

// Within a build: the checkout as the build has left it.
constexpr const char* kKeptCheckout = ".checkout";

// The values come after their masks, and so replace them.
void Unmask(const v1::Secrets& secrets, v1::Work& work) {
  work.mutable_env()->MergeFrom(secrets.env());
  work.mutable_base_env()->MergeFrom(secrets.base_env());
  work.mutable_candidate_env()->MergeFrom(secrets.candidate_env());
}

absl::StatusOr<std::string> SaltOf(const Cache& cache) {
  const std::string key = ContentKey({"variables"});
  if (cache.Recall("salts", key).empty()) RETURN_IF_ERROR(cache.Note("salts", key, RandomKey()));
  return cache.Recall("salts", key);
}

// Programs pass over an entry of such a list that is not there, without a word.
absl::Status CheckSearchPath(const std::string& name, const std::string& value, bool is_hidden,
                             const v1::Work& work) {
  if (name != "PYTHONPATH" && name != "LD_LIBRARY_PATH" && name != "LD_PRELOAD")
    return absl::OkStatus();
  std::vector<std::string> shown = {"/usr", "/lib", "/lib64"};
  shown.insert(shown.end(), work.mounts().begin(), work.mounts().end());
  shown.insert(shown.end(), work.copies().begin(), work.copies().end());
  for (const std::string& entry : Split(value, ':')) {
    const bool is_absolute = entry.starts_with('/');
    // The work may find it in its checkout, and the loader by its name.
    const bool is_found_later =
        is_absolute ? entry.starts_with("/bench/") : HasCases(work) || name == "LD_PRELOAD";
    const auto holds_it = [&](const std::string& top) { return !RelativeTo(entry, top).empty(); };
    if (is_found_later || (is_absolute && std::ranges::any_of(shown, holds_it))) continue;
    return BadInput(
        "{} has {}, which the sandbox hides, so it would have no effect. Give its full path, and "
        "pass that to --mount too.",
        name, is_hidden ? "an entry" : Quote(entry));
  }
  return absl::OkStatus();
}

absl::Status CheckSearchPaths(const v1::Work& masked, const v1::Work& unmasked) {
  for (const bool is_candidate : {false, true}) {
    const auto stored = VariablesOfSide(masked, is_candidate);
    for (const auto& [name, value] : VariablesOfSide(unmasked, is_candidate)) {
      const bool is_hidden = !stored.contains(name) || stored.at(name) != value;
      RETURN_IF_ERROR(CheckSearchPath(name, value, is_hidden, masked));
    }
  }
  return absl::OkStatus();
}

// The launcher and bubblewrap get a sandbox's variables too, and must not obey an LD_PRELOAD.
std::string Disguised(const std::string& name) { return "BENCH_ENV_" + name; }

// Changes whenever a file in it does. The sandbox can't follow a link out of the mounts either.
std::string StampOf(const fs::path& real, const fs::path& state) {
  std::vector<std::string> lines;
  const auto note = [&](const fs::path& path) {
    struct stat file = {};
    if (lstat(path.c_str(), &file) != 0 || S_ISDIR(file.st_mode)) return lines.push_back(path);
    lines.push_back(fmt::format("{} {} {} {}.{}", path.string(), file.st_ino, file.st_size,
                                file.st_ctim.tv_sec, file.st_ctim.tv_nsec));
  };
  note(real);
  std::error_code error;
  fs::recursive_directory_iterator entry(real, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (entry->path() == state) entry.disable_recursion_pending();
    note(entry->path());
  }
  std::ranges::sort(lines);
  return ContentKey(lines);
}

absl::StatusOr<fs::path> RealPathOutside(const fs::path& state, const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) return BadInput("cannot mount {}: {}.", Quote(path.string()), error.message());
  if (RelativeTo(real, state).empty()) return real;
  return BadInput("cannot mount {}, which is Delta Bench's own.", Quote(path.string()));
}

}  // namespace

absl::StatusOr<SandboxAdditions> SandboxAdditions::Prepare(const v1::JobSpec& spec,
                                                           const v1::Secrets& secrets,
                                                           const Cache& cache,
                                                           const fs::path& state) {
  SandboxAdditions made;
  made.work_ = spec.work();
  Unmask(secrets, made.work_);
  if (!spec.settings().no_sandbox()) RETURN_IF_ERROR(CheckSearchPaths(spec.work(), made.work_));
  if (spec.work().has_secrets()) {
    ASSIGN_OR_RETURN(made.salt_, SaltOf(cache));
  }
  made.mounts_.assign(spec.work().mounts().begin(), spec.work().mounts().end());
  for (const v1::Work::Script& script : spec.work().scripts())
    made.mounts_.insert(made.mounts_.end(), script.neighbours().begin(), script.neighbours().end());
  std::ranges::sort(made.mounts_);
  for (const fs::path& mount : made.mounts_) {
    ASSIGN_OR_RETURN(const fs::path real, RealPathOutside(state, mount));
    if (const fs::path within = RelativeTo(state, real); !within.empty())
      made.hidden_.push_back(mount / within);
    // Only a project's own harness writes fixtures.
    if (!HasCases(spec.work())) made.stamp_of_mounts_ += StampOf(real, state);
  }
  for (const std::string& copy : spec.work().copies()) {
    ASSIGN_OR_RETURN(const fs::path real, RealPathOutside(state, copy));
    if (RelativeTo(state, real).empty()) continue;
    return BadInput("cannot copy {}, which holds Delta Bench's own files. Name what is written.",
                    Quote(copy));
  }
  if (!HasCases(spec.work())) return made;
  const std::string json = MessageToJson(spec.work());
  ASSIGN_OR_RETURN(made.work_folder_,
                   cache.FindOrMake("files", ContentKey({json}), [&](auto& folder) {
                     return WriteFile(folder / "work.json", json);
                   }));
  return made;
}

void SandboxAdditions::AddTo(Sandbox& sandbox, const BuiltSide& built) const {
  sandbox.mounts.insert(sandbox.mounts.end(), mounts_.begin(), mounts_.end());
  sandbox.hidden = hidden_;
  for (const auto& [name, value] : VariablesOfSide(work_, built.is_candidate))
    sandbox.variables[Disguised(name)] = value;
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

absl::Status SandboxAdditions::AddCopies(Sandbox& sandbox, const fs::path& scratch) const {
  for (int number = 0; number < work_.copies_size(); ++number) {
    const fs::path original = work_.copies(number);
    const fs::path copy = scratch / ".copies" / std::to_string(number) / original.filename();
    RETURN_IF_ERROR(MakeFolders(copy.parent_path()));
    RETURN_IF_ERROR(IsFolder(original) ? MakeFolders(copy) : WriteFile(copy, ""));
    sandbox.folders.push_back({fmt::format("BENCH_ORIGINAL_{}", number), original});
    sandbox.stand_ins.emplace_back(original, copy);
  }
  return absl::OkStatus();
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
  if (!stamp_of_mounts_.empty()) parts.push_back(stamp_of_mounts_);
  if (built.added) parts.push_back(built.added->key);
  for (const auto& [name, value] : VariablesOfSide(work_, built.is_candidate))
    parts.insert(parts.end(), {name, salt_ + value});
  return ContentKey(parts);
}

}  // namespace bench
