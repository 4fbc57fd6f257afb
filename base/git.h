#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/subprocess.h"

namespace bench {

// As git tells them from paths: a colon with no slash before it.
bool IsGitUrl(std::string_view repository);

// Runs git on one repository. It never prompts, runs no hook, and ignores variables such as
// GIT_DIR that would point it elsewhere. The user's credential and proxy settings apply.
class Git {
 public:
  explicit Git(fs::path folder, Cancelled cancelled = {});

  // The same repository, with one more variable for git.
  Git With(const std::string& variable, const std::string& value) const;
  // The same, with this on git's standard input.
  Git Fed(std::string input) const;
  // The same, but a git that is silent for this long gives DeadlineExceeded.
  Git WithPatience(double seconds) const;

  // Standard output without its last newline. A failure carries git's own message.
  absl::StatusOr<std::string> Run(const std::vector<std::string>& arguments,
                                  const OutputSink& sink = {}) const;
  // For questions to which git says no by failing.
  std::optional<std::string> Ask(const std::vector<std::string>& arguments) const;

 private:
  fs::path folder_;
  Cancelled cancelled_;
  Environment environment_;
  std::string input_;
  double patience_seconds_ = 0;
};
// For a URL that is stored or shown.
std::string WithoutLogin(std::string repository);

}  // namespace bench
