#include "controller/jobs/remote.h"

#include <absl/strings/match.h>

#include "base/pause.h"
#include "base/stopwatch.h"
#include "security/sandbox/secret_mask.h"

namespace bench {
namespace {

constexpr double kSecondsUntilStalled = 60;
constexpr int kMostTriesAgainstOtherFetches = 20;

// A power cut leaves these behind, and they would refuse every later fetch.
void RemoveStaleLocks(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::minutes(1);
  std::error_code error;
  std::vector<fs::path> stale;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ".lock" && entry->last_write_time(error) < oldest)
      stale.push_back(*entry);
  }
  for (const fs::path& lock : stale) fs::remove(lock, error);
}

bool MetAnotherFetch(const absl::Status& status) {
  return std::ranges::any_of(
      std::array{"cannot lock ref", ".lock'", "shallow file has changed",
                 "on a complete repository"},
      [&](const char* sign) { return absl::StrContains(status.message(), sign); });
}

}  // namespace

absl::StatusOr<std::string> Remote::Ask(const std::vector<std::string>& arguments) {
  const Stopwatch running;
  const auto is_late = [&] { return running.Seconds() > timeout_seconds_; };
  auto answer = Git(mirror_, [&] { return is_late() || (cancelled_ && cancelled_()); })
                    .WithPatience(kSecondsUntilStalled)
                    .Run(arguments);
  if (absl::IsFailedPrecondition(answer.status())) {
    SecretMask mask;
    mask.AddLoginsOf({{"repository", address_}});
    return Failure("{}", mask.Applied(Message(answer.status())));
  }
  const bool has_stalled = absl::IsDeadlineExceeded(answer.status());
  if (!has_stalled && !(absl::IsCancelled(answer.status()) && is_late())) return answer;
  has_timed_out_ = true;
  if (has_stalled)
    return Failure("git {} stalled: nothing came for {:g} s", arguments[0], kSecondsUntilStalled);
  return Failure("git {} timed out after {:g} s (see --timeout)", arguments[0], timeout_seconds_);
}

absl::StatusOr<std::string> Remote::List(const std::string& name) {
  return Ask({"ls-remote", "--symref", "--", address_, name});
}

absl::Status Remote::Fetch(const std::vector<std::string>& refspecs) {
  for (int tries = 1;; ++tries) {
    // Progress is how a slow transfer is told from a stalled one.
    std::vector<std::string> command = {
        "fetch",        "--progress",           "--no-tags",        "--prune",
        "--force",      "--update-shallow",     "--update-head-ok", "--no-recurse-submodules",
        "--no-auto-gc", "--no-write-fetch-head"};
    // The repository may have gained the history that it lacked.
    if (Exists(mirror_ / "shallow")) command.emplace_back("--unshallow");
    command.insert(command.end(), {"--", address_});
    command.insert(command.end(), refspecs.begin(), refspecs.end());
    const absl::Status fetched = Ask(command).status();
    if (!MetAnotherFetch(fetched) || tries == kMostTriesAgainstOtherFetches) return fetched;
    RemoveStaleLocks(mirror_);
    RETURN_IF_ERROR(Pause(0.05 * tries, cancelled_));
  }
}

absl::StatusOr<bool> Remote::FetchIfThere(const std::string& refspec, const std::string& name) {
  const absl::Status fetched = Fetch({refspec});
  if (fetched.ok()) return true;
  if (has_timed_out_) return fetched;
  // Git's status is the same for what is missing and for a network that is down.
  ASSIGN_OR_RETURN(const std::string listed, List(name));
  if (listed.empty()) return false;
  return fetched;
}

}  // namespace bench
