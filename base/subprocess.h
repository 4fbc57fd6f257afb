// Other programs, run from argument vectors.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/unique_fd.h"

namespace bench {

using Environment = std::map<std::string, std::string>;
Environment OwnEnvironment();

struct Command {
  std::vector<std::string> arguments;      // The first is looked up in our PATH.
  std::optional<Environment> environment;  // Ours, if absent.
  fs::path folder;                         // Ours, if empty.
  // These two are for Run.
  std::string input;
  double patience_seconds = 0;  // If set, a longer silence ends it with DeadlineExceeded.
};

// Open at its start. It needs no disk.
absl::StatusOr<UniqueFd> FileInMemory(std::string_view content);

struct Pipe {
  static absl::StatusOr<Pipe> Create();
  UniqueFd read_end;
  UniqueFd write_end;
};

// Replaces `buffer` with what one read gives. Closes `source` at its end.
std::string_view ReadSome(UniqueFd& source, std::string& buffer);

// A process in a session of its own, so that a terminal's Ctrl-C reaches only its parent. Unless
// it was waited for or detached, its process group gets SIGTERM when this ends, and SIGKILL
// within a second.
class Child {
 public:
  // `descriptors` become the child's 0, 1, 2 and so on, with -1 for /dev/null. It gets no others.
  static absl::StatusOr<Child> Start(const Command& command, const std::vector<int>& descriptors);
  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)) {}
  ~Child();

  // Returns the status as waitpid gives it.
  int Wait();
  pid_t Detach() { return std::exchange(pid_, 0); }

 private:
  explicit Child(pid_t pid) : pid_(pid) {}
  pid_t pid_;
};

// "exited with status 2", "was killed by SIGSEGV".
std::string DescribeExit(int wait_status);

struct Completed {
  int wait_status = 0;
  std::string output;
  std::string errors;
  bool succeeded() const { return wait_status == 0; }
};

// Takes standard output piece by piece. An error ends the program.
using OutputSink = std::function<absl::Status(std::string_view)>;

// Runs a program that we trust to its end. With a `sink`, `output` stays empty.
absl::StatusOr<Completed> Run(const Command& command, const Cancelled& cancelled = {},
                              const OutputSink& sink = {});

}  // namespace bench
