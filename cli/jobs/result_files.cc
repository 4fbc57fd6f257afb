#include "cli/jobs/result_files.h"

#include <absl/strings/ascii.h>

#include "cli/options.h"
#include "cli/progress.h"
#include "report/result_file.h"

namespace bench {
namespace {

using namespace options;

constexpr size_t kMaxLabelLength = 200;

bool FitsLabel(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-'; }

// Each run of other characters becomes one underscore.
std::string AsLabel(std::string_view text) {
  std::string label;
  bool replacing = false;
  for (const char c : text.substr(0, kMaxLabelLength)) {
    if (FitsLabel(c) || !replacing) label += FitsLabel(c) ? c : '_';
    replacing = !FitsLabel(c);
  }
  return label;
}

}  // namespace

absl::StatusOr<std::string> ReadLabel(const Arguments& arguments) {
  std::string label = arguments.Text(kLabel);
  if (!label.empty() && label == AsLabel(label) && label != "." && label != "..") return label;
  return arguments.Refuse(kLabel,
                          "up to 200 letters, digits, '.', '_' or '-', other than '.' and '..'");
}

absl::Status WriteResultFiles(const Arguments& arguments, Session& session,
                              const v1::Report& report) {
  ASSIGN_OR_RETURN(const std::vector<v1::Pair> pairs, session.Pairs(report.job()));
  const v1::JobSpec& spec = report.spec();
  const auto write = [&](bool of_candidate, const std::string& label, const std::string& git_sha) {
    const fs::path file = fs::path(arguments.Text(kResultsDir)) / label /
                          (AsLabel(spec.settings().suite()) + ".json");
    RETURN_IF_ERROR(WriteFile(file, ResultFileText({report, pairs, of_candidate, label, git_sha})));
    Say("Wrote " + file.string());
    return absl::OkStatus();
  };
  if (spec.has_candidate()) {
    RETURN_IF_ERROR(write(false, AsLabel("base-" + spec.base().ref()), spec.base().commit()));
    return write(true, AsLabel("cand-" + spec.candidate().ref()), spec.candidate().commit());
  }
  ASSIGN_OR_RETURN(const std::string label, ReadLabel(arguments));
  return write(false, label,
               arguments.Has(kGitSha) ? arguments.Text(kGitSha) : spec.base().commit());
}

}  // namespace bench
