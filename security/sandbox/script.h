// Runs one of a profile's commands to its end.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "security/sandbox/sandboxed_process.h"

namespace bench {

// The last lines of a command's output, printable and of bounded size, for an error message.
class OutputTail {
 public:
  // `is_confined` means in a sandbox without the network.
  OutputTail(size_t lines, bool is_confined) : most_lines_(lines), is_confined_(is_confined) {}
  void Add(std::string_view line);
  // `what`, followed by the lines if there are any, and by the sandbox's rule that they ran into.
  std::string Explain(const std::string& what) const;

 private:
  size_t most_lines_;
  bool is_confined_;
  std::deque<std::string> lines_;
};

// A full disk is the machine's fault, and says nothing about the code under test. True if a failed
// command's output says so, and the disk of `folder` bears that out.
bool RanOutOfDisk(std::string_view output, const fs::path& folder);

struct Script {
  std::string title;  // Starts the error message, as in "the build of main".
  std::string text;
  std::vector<std::string> arguments;
  double timeout_seconds;
  // Gets a sentence on what the script did wrong without failing. May be empty.
  std::function<void(const std::string&)> on_incident;
};

// An error from it ends the script.
using LineHandler = std::function<absl::Status(const SandboxedProcess::Line&)>;

// A non-zero exit, a timeout or a broken limit is a Failure that ends with the last lines of
// output. If those tell of a full disk, it is an Outage.
absl::Status RunScript(const Sandbox& sandbox, const Script& script, const Cancelled& cancelled,
                       const LineHandler& on_line);

}  // namespace bench
