// Errors are written for the user: what failed, why, and the mend. They have a code of their own
// only where a caller acts on it.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <cerrno>
#include <exception>
#include <functional>
#include <string>
#include <system_error>
#include <utility>

namespace bench {

// The user's flags or files are wrong. Exit status 2.
template <typename... Args>
absl::Status BadInput(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

// The work failed, and would fail again. Exit status 3.
template <typename... Args>
absl::Status Failure(fmt::format_string<Args...> format, Args&&... args) {
  return absl::FailedPreconditionError(fmt::format(format, std::forward<Args>(args)...));
}

// The machine or the network failed, so another try may work. Exit status 3.
template <typename... Args>
absl::Status Outage(fmt::format_string<Args...> format, Args&&... args) {
  return absl::UnavailableError(fmt::format(format, std::forward<Args>(args)...));
}

// The machine failed its checks, so nothing may be measured on it. Exit status 3.
inline absl::Status Refusal(const std::string& why) { return absl::PermissionDeniedError(why); }

// An outage with the text of `errno` appended.
inline absl::Status SystemError(const std::string& action, int error = errno) {
  return Outage("cannot {}: {}", action, std::generic_category().message(error));
}

// Abseil's string_view is not the standard one.
inline std::string Message(const absl::Status& status) { return std::string(status.message()); }

// Long work polls this, and returns `Interrupted()` once it is true. It may be empty.
using Cancelled = std::function<bool()>;
inline absl::Status Interrupted() { return absl::CancelledError("interrupted"); }

// Long work tells the person who waits for it what is going on through this, a line at a time.
using Notify = std::function<void(std::string_view line)>;

// What `work` gives, or an error in place of an exception. Every thread runs its work in this, so
// that a fault in one job does not end the service.
template <typename Work>
auto Contained(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace bench

#define BENCH_JOIN_TOKENS(a, b) a##b
#define BENCH_JOIN(a, b) BENCH_JOIN_TOKENS(a, b)
#define BENCH_RETURN_IF_ERROR(error, ...)                              \
  do {                                                                 \
    if (absl::Status error = (__VA_ARGS__); !error.ok()) return error; \
  } while (false)
#define RETURN_IF_ERROR(...) BENCH_RETURN_IF_ERROR(BENCH_JOIN(error_, __COUNTER__), __VA_ARGS__)

#define BENCH_ASSIGN_OR_RETURN(result, target, ...)    \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
#define ASSIGN_OR_RETURN(target, ...) \
  BENCH_ASSIGN_OR_RETURN(BENCH_JOIN(result_, __COUNTER__), target, __VA_ARGS__)
