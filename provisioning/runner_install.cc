#include "provisioning/runner_install.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "base/digest.h"
#include "base/folders.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kMaxFileBytes = 1024 * kMiB;

absl::StatusOr<std::string> Require(SshSession& ssh, const std::string& step,
                                    const std::string& command, std::string_view input = "") {
  ASSIGN_OR_RETURN(const Completed done, ssh.Run(command, input));
  if (done.succeeded()) return done.output;
  return Failure("{} on {} failed. Mend that, and run this again:\n{}", step, ssh.host(),
                 Printable(Trim(done.errors)));
}

// The same toolchain gives the same bytes, so a repeat installs nothing.
absl::Status PackRust(const fs::path& toolchain, const fs::path& archive) {
  if (!Exists(toolchain / "bin/cargo") || !IsFolder(toolchain / "lib/rustlib") ||
      toolchain == "/usr") {
    return BadInput(
        "{} is not one of rustup's toolchains. Pass --rust \"$(rustc +stable --print sysroot)\".",
        toolchain.string());
  }
  ASSIGN_OR_RETURN(const Completed done,
                   Run({{"tar", "--create", "--use-compress-program=gzip -1n", "--sort=name",
                         "--file", archive, "--directory", toolchain, "bin", "lib"}}));
  if (done.succeeded()) return absl::OkStatus();
  return Failure("cannot pack {}: {}", toolchain.string(), Printable(Trim(done.errors)));
}

}  // namespace

absl::StatusOr<std::vector<fs::path>> FindPackages(std::vector<fs::path> places) {
  if (places.empty()) places = {ProgramFolder().parent_path() / "packages"};
  std::vector<fs::path> packages;
  for (const fs::path& place : places) {
    const size_t before = packages.size();
    std::error_code no_folder;
    for (const fs::path& file : fs::directory_iterator(place, no_folder)) {
      if (file.extension() == ".deb") packages.push_back(file);
    }
    if (no_folder && place.extension() == ".deb" && Exists(place)) packages.push_back(place);
    if (packages.size() > before) continue;
    return BadInput("there is no .deb at {}. Run scripts/package, or pass --package.",
                    place.string());
  }
  std::ranges::sort(packages);
  return packages;
}

absl::Status InstallRunner(SshSession& ssh, const std::vector<fs::path>& packages,
                           const fs::path& folder, const fs::path& rust, const Notify& say) {
  // All remote names are our own, so no user's text reaches the shell, and no key an argument.
  std::map<std::string, fs::path> files = {
      {"install-runner", SharedData() / "provisioning/remote/install-runner"}};
  for (const char* name : {"agent.yaml", "agent.crt", "agent.key", "ca.crt"})
    files[name] = folder / name;
  for (size_t index = 0; index < packages.size(); ++index) {
    files[fmt::format("{}.deb", index)] = packages[index];
  }
  ASSIGN_OR_RETURN(const TemporaryFolder packed,
                   TemporaryFolder::Create(fs::temp_directory_path()));
  if (!rust.empty()) {
    say("Packing " + rust.string());
    RETURN_IF_ERROR(PackRust(rust, files["rust.tar.gz"] = packed.path() / "rust.tar.gz"));
  }

  const std::string staging = "/tmp/delta-bench-install." + RandomKey();
  RETURN_IF_ERROR(Require(ssh, "making a folder", "mkdir -m 700 " + staging).status());
  const absl::Cleanup remove = [&] { ssh.Run("rm -rf " + staging).IgnoreError(); };
  say(fmt::format("Sending {} to {}", Count(packages.size(), "package"), ssh.host()));
  for (const auto& [name, file] : files) {
    ASSIGN_OR_RETURN(const std::string content, ReadFile(file, kMaxFileBytes));
    RETURN_IF_ERROR(Require(ssh, "writing " + file.filename().string(),
                            fmt::format("cat >{}/{}", staging, name), content)
                        .status());
  }
  say("Installing");
  ASSIGN_OR_RETURN(const std::string steps,
                   Require(ssh, "installing", fmt::format("sh {}/install-runner", staging)));
  for (const std::string& step : Split(steps, '\n')) say(PrintableLine(step));
  return absl::OkStatus();
}

}  // namespace bench
