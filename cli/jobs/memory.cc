#include <absl/strings/numbers.h>

#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"

namespace bench {
namespace {

using namespace options;

const Option kBudgetRatio{
    "--budget-ratio", "A",
    "A case passes if each further MB of input needs\nless than A MB of further memory", "0.5"};
const Option kMemoryCap{"--memory-cap-gb", "GB", "A case that needs more is stopped", "4"};
const Option kInputSizes{"--input-mb", "LIST",
                         "The input sizes to try, such as 64,128,256.\nDefault: each case's own"};

absl::Status ReadBudget(const Arguments& arguments, v1::Settings& settings) {
  double ratio = 0;
  const bool is_ratio =
      absl::SimpleAtod(arguments.Text(kBudgetRatio), &ratio) && ratio > 0 && ratio <= 1e6;
  if (!is_ratio) return arguments.Refuse(kBudgetRatio, "a number above 0, such as 0.5");
  settings.set_budget_ratio(ratio);
  ASSIGN_OR_RETURN(const int64_t cap, arguments.Gigabytes(kMemoryCap, 0.001));
  settings.set_memory_cap_bytes(cap);
  for (const std::string& word : arguments.Words(kInputSizes)) {
    if (!absl::SimpleAtoi(word, settings.mutable_input_mb()->Add()))
      return arguments.Refuse(kInputSizes, "whole numbers, such as 64,128,256");
  }
  return absl::OkStatus();
}

absl::StatusOr<int> Memory(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(JobRequest request, ReadJobRequest(arguments, v1::MEMORY));
  RETURN_IF_ERROR(ReadBudget(arguments, *request.submission.mutable_settings()));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::Report report, session.Run(request));
  return output.Conclude(report);
}

}  // namespace

CliCommand MemoryCommand() {
  return {{"memory", "Check whether memory grows with the input",
           WithQueueOptions(
               Output::WithOptions({kRef, kCase, kSeed, kBudgetRatio, kMemoryCap, kInputSizes})),
           "  benchctl memory pypi:1.5.1\n"
           "  benchctl memory main --case memory_streaming_scan --budget-ratio 0.2 --ci"},
          Memory};
}

}  // namespace bench
