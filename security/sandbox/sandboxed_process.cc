#include "security/sandbox/sandboxed_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "base/stopwatch.h"
#include "base/text.h"

namespace bench {
namespace {

// Closed if the launcher could not start, which its output then says.
UniqueFd ReceiveListener(int control) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> room{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = room.data(), .msg_controllen = room.size()};
  int fd = -1;
  if (TEMP_FAILURE_RETRY(recvmsg(control, &message, MSG_CMSG_CLOEXEC)) == 1 &&
      message.msg_controllen > 0)
    std::memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof fd);
  return UniqueFd(fd);
}

}  // namespace

absl::StatusOr<std::unique_ptr<SandboxedProcess>> SandboxedProcess::Start(
    const Sandbox& sandbox, const std::string& script, const std::vector<std::string>& arguments) {
  ASSIGN_OR_RETURN(Pipe input, Pipe::Create());
  ASSIGN_OR_RETURN(Pipe output, Pipe::Create());
  ASSIGN_OR_RETURN(Pipe errors, Pipe::Create());
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return SystemError("create a socket");
  }
  UniqueFd ours(ends[0]);
  UniqueFd theirs(ends[1]);
  Limits limits = sandbox.limits;
  limits.wants_listener = sandbox.serve_proxy != nullptr;
  if (send(ours.get(), &limits, sizeof limits, MSG_NOSIGNAL) < 0) {
    return SystemError("write to a socket");
  }
  ASSIGN_OR_RETURN(Child child, Child::Start(SandboxCommand(sandbox, script, arguments),
                                             {input.read_end.get(), output.write_end.get(),
                                              errors.write_end.get(), theirs.get()}));
  theirs.Close();
  if (limits.wants_listener) sandbox.serve_proxy(ReceiveListener(ours.get()));
  fcntl(input.write_end.get(), F_SETFL, O_NONBLOCK);
  std::unique_ptr<SandboxedProcess> process(new SandboxedProcess(std::move(child)));
  process->limits_ = sandbox.limits;
  process->control_ = std::move(ours);
  process->input_ = std::move(input.write_end);
  process->output_.pipe = std::move(output.read_end);
  process->errors_.pipe = std::move(errors.read_end);
  return process;
}

SandboxedProcess::~SandboxedProcess() {
  control_.Close();  // The launcher then kills the rest, and ends when they are gone.
  child_.Wait();
}

std::string SandboxedProcess::Fault() const {
  if (ending().breach != launcher::Breach::kNone) return DescribeBreach(ending().breach, limits_);
  return ending().wait_status == 0 ? "" : DescribeExit(static_cast<int>(ending().wait_status));
}

std::string SandboxedProcess::Incident() const {
  if (!ending_ || ending_->leftovers == 0 || ending_->breach != launcher::Breach::kNone) return "";
  return "left a daemon or another process running, which was killed";
}

void SandboxedProcess::WriteLine(const std::string& line) {
  const std::string text = line + "\n";
  // A command that has ended or does not read shows up in ReadLine.
  [[maybe_unused]] const ssize_t written = write(input_.get(), text.data(), text.size());
}

void SandboxedProcess::Request(char request) {
  if (send(control_.get(), &request, 1, MSG_NOSIGNAL) != 1) return;
  while (!ReadControl()) {
  }
}

std::optional<launcher::StepUsage> SandboxedProcess::Pause() {
  Request(launcher::kPause);
  return std::exchange(usage_, {});
}

bool SandboxedProcess::ReadControl() {
  std::array<char, std::max(sizeof(launcher::Ending), sizeof(launcher::StepUsage))> message{};
  const ssize_t size = TEMP_FAILURE_RETRY(recv(control_.get(), message.data(), message.size(), 0));
  if (size == sizeof(launcher::StepUsage)) {
    std::memcpy(static_cast<void*>(&usage_.emplace()), message.data(), size);
    return true;
  }
  if (size == 1 && message[0] == launcher::kHeld) {
    lines_.push_back({.is_error = false, .is_hold = true});
    return false;
  }
  if (size == sizeof(launcher::Ending)) std::memcpy(&ending_.emplace(), message.data(), size);
  if (size != 1) control_.Close();
  return true;
}

void SandboxedProcess::ReadStream(Stream& stream, bool is_error) {
  std::string& pending = stream.partial_line;
  pending += ReadSome(stream.pipe, buffer_);
  size_t start = 0;
  while (start < pending.size()) {
    const size_t newline = pending.find('\n', start);
    const size_t length = std::min({newline - start, pending.size() - start, kMaxLineBytes});
    const bool whole = start + length == newline;
    const bool must_cut = pending.size() - start > kMaxLineBytes || newline != std::string::npos;
    if (!whole && !must_cut && stream.pipe.is_open()) break;
    Line& line = lines_.emplace_back(pending.substr(start, length), is_error);
    if (line.text.ends_with('\r')) line.text.pop_back();
    if (is_error) last_error_ = line.text;
    start += length + (whole ? 1 : 0);
  }
  pending.erase(0, start);
}

absl::StatusOr<std::optional<SandboxedProcess::Line>> SandboxedProcess::ReadLine(
    double timeout_seconds, const Cancelled& cancelled) {
  constexpr int kPollMilliseconds = 100;
  const Stopwatch waited;
  while (lines_.empty()) {
    if (!control_.is_open() && !output_.pipe.is_open() && !errors_.pipe.is_open()) {
      if (ending_) return std::nullopt;
      return Outage("the sandbox broke down: {}", PrintableLine(last_error_));
    }
    if (cancelled && cancelled()) return Interrupted();
    if (waited.Seconds() >= timeout_seconds) return absl::DeadlineExceededError("timed out");
    std::array<pollfd, 3> ready{
        {{errors_.pipe.get(), POLLIN}, {output_.pipe.get(), POLLIN}, {control_.get(), POLLIN}}};
    poll(ready.data(), ready.size(), kPollMilliseconds);
    if (ready[0].revents != 0) ReadStream(errors_, true);
    if (ready[1].revents != 0) ReadStream(output_, false);
    if (ready[2].revents != 0) ReadControl();
  }
  Line line = std::move(lines_.front());
  lines_.pop_front();
  return line;
}

}  // namespace bench
