#include "base/git.h"

#include "base/text.h"

namespace bench {
namespace {

std::string WithoutProgress(const std::string& errors) {
  constexpr size_t kMostLines = 20;
  std::vector<std::string> lines;
  for (const std::string& whole : Split(errors, '\n')) {
    const std::string_view line = Trim(whole);
    const std::string_view last = line.substr(line.rfind('\r') + 1);
    const bool is_progress =
        last.ends_with(", done.") || (whole.starts_with(' ') && !last.starts_with('!') &&
                                      last.find(" -> ") != std::string_view::npos);
    if (!is_progress && lines.size() < kMostLines) lines.emplace_back(last);
  }
  return Join(lines, "\n");
}

}  // namespace

bool IsGitUrl(std::string_view repository) { return repository.find(':') < repository.find('/'); }

Git::Git(fs::path folder, Cancelled cancelled)
    : folder_(std::move(folder)), cancelled_(std::move(cancelled)), environment_(OwnEnvironment()) {
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX"}) {
    environment_.erase(name);
  }
  environment_["GIT_TERMINAL_PROMPT"] = "0";
  environment_["GIT_OPTIONAL_LOCKS"] = "0";
  environment_["LC_ALL"] = "C";
}

Git Git::With(const std::string& variable, const std::string& value) const {
  Git copy = *this;
  copy.environment_[variable] = value;
  return copy;
}

Git Git::Fed(std::string input) const {
  Git copy = *this;
  copy.input_ = std::move(input);
  return copy;
}

Git Git::WithPatience(double seconds) const {
  Git copy = *this;
  copy.patience_seconds_ = seconds;
  return copy;
}

absl::StatusOr<std::string> Git::Run(const std::vector<std::string>& arguments,
                                     const OutputSink& sink) const {
  Command command{.arguments = {"git", "-C", folder_},
                  .environment = environment_,
                  .input = input_,
                  .patience_seconds = patience_seconds_};
  // No hooks, and nothing that stays behind in the background. A ref that another git is writing is
  // waited for. Only a fetch that keeps its pack shows progress while the bytes arrive.
  for (const char* setting :
       {"core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.autoDetach=false",
        "maintenance.autoDetach=false", "core.splitIndex=false", "core.filesRefLockTimeout=5000",
        "fetch.unpackLimit=1"}) {
    command.arguments.insert(command.arguments.end(), {"-c", setting});
  }
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  ASSIGN_OR_RETURN(Completed done, bench::Run(command, cancelled_, sink));
  if (!done.succeeded()) {
    return Failure("git {} {}: {}", arguments[0], DescribeExit(done.wait_status),
                   Printable(WithoutProgress(done.errors)));
  }
  if (done.output.ends_with('\n')) done.output.pop_back();
  return std::move(done.output);
}

std::optional<std::string> Git::Ask(const std::vector<std::string>& arguments) const {
  absl::StatusOr<std::string> answer = Run(arguments);
  if (!answer.ok()) return std::nullopt;
  return *std::move(answer);
}

std::string WithoutLogin(std::string repository) {
  const size_t host = repository.find("://") + 3;
  const size_t at = repository.rfind('@', repository.find('/', host));
  if (!Lowercase(repository).starts_with("http") || at == std::string::npos) return repository;
  return repository.erase(host, at + 1 - host);
}

}  // namespace bench
