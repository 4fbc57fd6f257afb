#include "security/preflight/processes.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kKernelNameLength = 15;

bool IsInterpreter(const std::string& program) {
  return program.starts_with("python") || program.starts_with("perl") || program == "sh" ||
         program == "bash" || program == "dash";
}

// The kernel cuts a name short, so the whole one comes from the command line.
std::set<std::string> NamesOf(const fs::path& process) {
  const std::vector<std::string> words = Split(ReadSystemFile(process / "cmdline"), '\0');
  if (words.empty()) return {};  // A kernel thread, or a process that has ended.
  const std::string program = fs::path(words[0]).filename();
  const std::string kernel_name = ReadSystemFile(process / "comm");
  const bool may_be_cut = kernel_name.size() == kKernelNameLength;
  std::set<std::string> names = {program};
  if (!may_be_cut) names.insert(kernel_name);
  const auto script =
      std::find_if(words.begin() + 1, words.end(), [](auto& word) { return word[0] != '-'; });
  // After -c comes code, and not a file's name.
  if (script == words.end() || (script[-1][0] == '-' && script[-1].ends_with('c'))) return names;
  const std::string script_name = fs::path(*script).filename();
  if (IsInterpreter(program) || (may_be_cut && script_name.starts_with(kernel_name))) {
    names.insert(script_name);
  }
  return names;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindProcesses(const std::set<std::string>& names) {
  if (ReadSystemFile("/proc/1/comm").empty()) {
    return Failure("/proc hides other users' processes, or is not mounted");
  }
  std::vector<std::string> found;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const std::string pid = entry->path().filename();
    if (!absl::ascii_isdigit(pid[0])) continue;
    for (const std::string& name : NamesOf(entry->path())) {
      if (names.contains(name)) found.push_back(fmt::format("{} (process {})", name, pid));
    }
  }
  if (error) return SystemError("read /proc", error.value());
  return found;
}

}  // namespace bench
