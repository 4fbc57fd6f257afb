#include "security/sandbox/sandbox.h"

#include <absl/strings/match.h>

#include "base/folders.h"
#include "base/text.h"
#include "security/sandbox/network_settings.h"

namespace bench {
namespace {

constexpr const char* kHome = "/tmp/home";
constexpr const char* kLauncher = "/bench/launcher";

using Words = std::vector<std::string>;

void Append(Words& words, std::initializer_list<std::string> more) {
  words.insert(words.end(), more);
}

fs::path Launcher() { return ProgramFolder() / "bench-launcher"; }

void ShowSystem(Words& words) {
  for (const char* path : {"/usr", "/bin", "/sbin", "/lib", "/lib64"}) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    Append(words, {no_link ? "--ro-bind-try" : "--symlink", no_link ? path : target, path});
  }
  // What compilers, loaders and runtimes read. The rest of /etc may hold keys.
  for (const char* path : {"/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group",
                           "/etc/ssl/certs", "/sys/devices/system/cpu"}) {
    Append(words, {"--ro-bind-try", path, path});
  }
  Append(words, {"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", kHome});
}

Words Bubblewrap(const Sandbox& sandbox) {
  Words words = {"bwrap",      "--unshare-all", "--unshare-user", "--as-pid-1", "--new-session",
                 "--cap-drop", "ALL",           "--hostname",     "localhost"};
  // In a namespace of its own, code could mount past the limits, and reach more of the kernel.
  Append(words, {"--disable-userns"});
  ShowSystem(words);
  if (sandbox.network) {
    Append(words, {"--share-net"});
    for (const auto& [outside, inside] : NetworkSettingFiles(kHome)) {
      Append(words, {"--ro-bind-try", outside, inside});
    }
  }
  for (const fs::path& mount : sandbox.mounts) Append(words, {"--ro-bind", mount, mount});
  for (const fs::path& folder : sandbox.hidden)
    Append(words, {"--tmpfs", folder, "--remount-ro", folder});
  for (const auto& [path, stand_in] : sandbox.stand_ins) Append(words, {"--bind", stand_in, path});
  for (const fs::path& toolchain : sandbox.toolchains) {
    Append(words, {"--ro-bind", toolchain, toolchain});
  }
  for (const SharedFolder& folder : sandbox.folders) {
    Append(words,
           {folder.writable ? "--bind" : "--ro-bind", folder.path, InsidePath(sandbox, folder)});
  }
  const std::string start =
      sandbox.folders.empty() ? "/tmp" : InsidePath(sandbox, sandbox.folders[0]);
  Append(words, {"--ro-bind", Launcher(), kLauncher, "--remount-ro", "/", "--chdir", start});
  Append(words, {"--", kLauncher});
  return words;
}

Environment Variables(const Sandbox& sandbox) {
  Environment variables = sandbox.network ? NetworkSettingVariables() : Environment();
  std::string path;
  for (const fs::path& toolchain : sandbox.toolchains) path += (toolchain / "bin").string() + ":";
  variables["PATH"] = path + "/usr/local/bin:/usr/bin:/bin";
  variables["HOME"] = sandbox.isolated ? kHome : Variable("HOME");
  variables["LANG"] = "C.UTF-8";
  variables["TZ"] = "UTC";
  for (const SharedFolder& folder : sandbox.folders) {
    variables[folder.variable] = InsidePath(sandbox, folder);
  }
  if (sandbox.limits.wants_usage) variables["BENCH_MARKS_FD"] = std::to_string(launcher::kMarksFd);
  for (const auto& [name, value] : sandbox.variables) variables[name] = value;
  return variables;
}

}  // namespace

std::string InsidePath(const Sandbox& sandbox, const SharedFolder& folder) {
  if (!sandbox.isolated) return folder.path;
  return "/bench/" + Lowercase(folder.variable.substr(folder.variable.find('_') + 1));
}

Command SandboxCommand(const Sandbox& sandbox, const std::string& script, const Words& arguments) {
  // Variables go through the environment, not through arguments: a proxy's may hold a password.
  Command command{.arguments = sandbox.isolated ? Bubblewrap(sandbox) : Words{Launcher()},
                  .environment = Variables(sandbox),
                  .folder = sandbox.folders.empty() ? "/" : sandbox.folders[0].path};
  Append(command.arguments,
         {"/bin/sh", "-c", arguments.empty() ? script : script + " \"$@\"", "sh"});
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  command.arguments.insert(command.arguments.begin(), sandbox.wrapper.begin(),
                           sandbox.wrapper.end());
  return command;
}

absl::StatusOr<std::vector<fs::path>> FindToolchains(const std::string& command,
                                                     const fs::path& files,
                                                     const Cancelled& cancelled) {
  Environment environment = OwnEnvironment();
  environment["BENCH_FILES"] = files;
  ASSIGN_OR_RETURN(const Completed done,
                   Run({{"/bin/sh", "-c", command}, environment, "/"}, cancelled));
  if (!done.succeeded()) return Failure("no toolchain was found: {}", Printable(Trim(done.errors)));
  std::vector<fs::path> toolchains;
  for (const fs::path folder : Split(done.output, '\n')) {
    if (!folder.is_absolute() || !IsFolder(folder)) {
      return Failure(
          "the profile's `toolchain` printed {}, which is not the full path of a folder.",
          Quote(folder.string()));
    }
    toolchains.push_back(folder);
  }
  return toolchains;
}

absl::Status CheckSandbox(bool is_optional) {
  const char* way_out = is_optional ? "\nOr pass --no-sandbox, if you trust both versions." : "";
  Command probe{.arguments = Bubblewrap({})};
  probe.arguments.back() = "/bin/true";
  const absl::StatusOr<Completed> done = Run(probe);
  if (!done.ok()) {
    return Failure("the sandbox needs bubblewrap. Run: sudo apt-get install bubblewrap{}", way_out);
  }
  if (done->succeeded()) return absl::OkStatus();
  const std::string errors = Printable(Trim(done->errors));
  if (absl::StrContains(errors, "mount proc") || absl::StrContains(errors, "Read-only")) {
    return Failure(
        "the sandbox cannot start, because parts of /proc are hidden or read-only: {}\n"
        "Containers do that. Start this one with --security-opt systempaths=unconfined in Docker, "
        "or with --security-opt unmask=ALL in Podman.{}",
        errors, way_out);
  }
  return Failure(
      "the sandbox cannot start, most likely because user namespaces are off: {}\n"
      "Turn them on with whichever of these your system has:\n"
      "  sudo sysctl user.max_user_namespaces=15000\n"
      "  sudo sysctl kernel.unprivileged_userns_clone=1\n"
      "  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0{}",
      errors, way_out);
}

}  // namespace bench
