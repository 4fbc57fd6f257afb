#include "security/sandbox/script.h"

#include "base/stopwatch.h"
#include "base/text.h"
#include "security/sandbox/network_settings.h"
#include "security/sandbox/secret_mask.h"

namespace bench {

void OutputTail::Add(std::string_view line) {
  constexpr size_t kMaxLength = 300;
  if (Trim(line).empty()) return;
  if (lines_.size() == most_lines_) lines_.pop_front();
  lines_.push_back(Shorten(Printable(line), kMaxLength));
}

std::string OutputTail::Explain(const std::string& what) const {
  if (lines_.empty()) return what + ".";
  std::string lines = Join({lines_.begin(), lines_.end()}, "\n");
  const auto says = [&](const char* sign) {
    return is_confined_ && lines.find(sign) != std::string::npos;
  };
  if (says("Read-only file system")) {
    lines += "\n[The sandbox lets code under test write only to its own folders.]";
  }
  if (says("Network is unreachable") || says("Connection refused") || says("not resolve") ||
      says("failure in name resolution")) {
    lines += "\n[In the sandbox, only `fetch` has the network.]";
  }
  return what + ":\n" + lines;
}

bool RanOutOfDisk(std::string_view output, const fs::path& folder) {
  // A compiler that fails deletes its partial output, which may be large.
  constexpr uint64_t kNearlyFullBytes = 1024 * kMiB;
  std::error_code ignored;
  return output.find("No space left on device") != std::string_view::npos &&
         fs::space(folder, ignored).available < kNearlyFullBytes;
}

absl::Status RunScript(const Sandbox& sandbox, const Script& script, const Cancelled& cancelled,
                       const LineHandler& on_line) {
  ASSIGN_OR_RETURN(auto process, SandboxedProcess::Start(sandbox, script.text, script.arguments));
  process->CloseInput();
  const Stopwatch running;
  OutputTail tail(30, sandbox.isolated && !sandbox.network);
  SecretMask mask;
  if (sandbox.network) mask.AddLoginsOf(NetworkSettingVariables());
  while (true) {
    auto line = process->ReadLine(script.timeout_seconds - running.Seconds(), cancelled);
    if (absl::IsDeadlineExceeded(line.status())) {
      return Failure("{}", tail.Explain(fmt::format("{} timed out after {:g} s (see --timeout)",
                                                    script.title, script.timeout_seconds)));
    }
    ASSIGN_OR_RETURN(const auto next, std::move(line));
    if (!next) break;
    tail.Add(mask.Applied(next->text));
    RETURN_IF_ERROR(on_line(*next));
  }
  if (script.on_incident && !process->Incident().empty()) {
    script.on_incident(script.title + " " + process->Incident());
  }
  if (process->Fault().empty()) return absl::OkStatus();
  const std::string message = tail.Explain(script.title + " " + process->Fault());
  if (process->ending().breach != launcher::Breach::kNone) return Failure("{}", message);
  for (const SharedFolder& folder : sandbox.folders) {
    if (folder.writable && RanOutOfDisk(message, folder.path)) return Outage("{}", message);
  }
  return Failure("{}", message);
}

}  // namespace bench
