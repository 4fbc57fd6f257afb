#include "base/subprocess.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/stopwatch.h"

namespace bench {
namespace {

constexpr int kPollMilliseconds = 100;

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Environment OwnEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

absl::StatusOr<UniqueFd> FileInMemory(std::string_view content) {
  UniqueFd file(memfd_create("input", MFD_CLOEXEC));
  for (size_t done = 0; file.is_open() && done < content.size();) {
    const ssize_t taken =
        pwrite(file.get(), content.data() + done, content.size() - done, static_cast<off_t>(done));
    if (taken < 0) return SystemError("write a file in memory");
    done += taken;
  }
  if (!file.is_open()) return SystemError("create a file in memory");
  return file;
}

absl::StatusOr<Pipe> Pipe::Create() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("create a pipe");
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

std::string_view ReadSome(UniqueFd& source, std::string& buffer) {
  buffer.resize(65536);
  const ssize_t got = TEMP_FAILURE_RETRY(read(source.get(), buffer.data(), buffer.size()));
  if (got > 0) return {buffer.data(), static_cast<size_t>(got)};
  source.Close();
  return {};
}

absl::StatusOr<Child> Child::Start(const Command& command, const std::vector<int>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };

  const int count = static_cast<int>(descriptors.size());
  std::vector<UniqueFd> copies;  // Above the targets, so that no dup2 overwrites a later source.
  for (int target = 0; target < count; ++target) {
    if (descriptors[target] < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
      continue;
    }
    copies.emplace_back(fcntl(descriptors[target], F_DUPFD_CLOEXEC, count));
    if (!copies.back().is_open()) return SystemError("copy a descriptor");
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  if (!command.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  }

  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment ? *command.environment : OwnEnvironment()) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0].c_str(), &actions, &attributes,
                                 Pointers(arguments).data(), Pointers(variables).data());
  if (error == ENOENT) {
    return Failure("cannot run {}: it is not installed. See `benchctl doctor`.", arguments[0]);
  }
  if (error != 0) return SystemError("run " + arguments[0], error);
  return Child(pid);
}

Child::~Child() {
  if (pid_ == 0) return;
  // On SIGTERM, git removes its lock files.
  constexpr int kGraceMilliseconds = 1000;
  kill(-pid_, SIGTERM);
  const UniqueFd process(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  pollfd ended{process.get(), POLLIN};
  TEMP_FAILURE_RETRY(poll(&ended, 1, kGraceMilliseconds));
  kill(-pid_, SIGKILL);
  Wait();
}

int Child::Wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  return status;
}

std::string DescribeExit(int wait_status) {
  constexpr int kShellSignalBase = 128;
  const int code = WEXITSTATUS(wait_status);
  const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : code - kShellSignalBase;
  const char* name = signal > 0 ? sigabbrev_np(signal) : nullptr;
  if (WIFSIGNALED(wait_status)) return fmt::format("was killed by SIG{}", name ? name : "RT");
  if (name != nullptr) return fmt::format("exited with status {} (SIG{})", code, name);
  return fmt::format("exited with status {}", code);
}

absl::StatusOr<Completed> Run(const Command& command, const Cancelled& cancelled,
                              const OutputSink& sink) {
  ASSIGN_OR_RETURN(Pipe output, Pipe::Create());
  ASSIGN_OR_RETURN(Pipe errors, Pipe::Create());
  ASSIGN_OR_RETURN(const UniqueFd input, FileInMemory(command.input));
  ASSIGN_OR_RETURN(Child child, Child::Start(command, {input.get(), output.write_end.get(),
                                                       errors.write_end.get()}));
  output.write_end.Close();
  errors.write_end.Close();

  Completed completed;
  std::string buffer;
  for (Stopwatch silence; output.read_end.is_open() || errors.read_end.is_open();) {
    if (cancelled && cancelled()) return Interrupted();
    std::array<pollfd, 2> ready{{{output.read_end.get(), POLLIN}, {errors.read_end.get(), POLLIN}}};
    if (poll(ready.data(), ready.size(), kPollMilliseconds) > 0) silence = {};
    if (command.patience_seconds > 0 && silence.Seconds() > command.patience_seconds)
      return absl::DeadlineExceededError("it has stalled");
    if (ready[1].revents != 0) completed.errors += ReadSome(errors.read_end, buffer);
    if (ready[0].revents == 0) continue;
    const std::string_view piece = ReadSome(output.read_end, buffer);
    if (sink) {
      RETURN_IF_ERROR(sink(piece));
    } else {
      completed.output += piece;
    }
  }
  completed.wait_status = child.Wait();
  return completed;
}

}  // namespace bench
