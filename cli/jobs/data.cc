#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/fixture_folder.h"
#include "report/json_report.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> Data(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const JobRequest request, ReadJobRequest(arguments, v1::DATA));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::Report report, session.Run(request));
  RETURN_IF_ERROR(RequireSuccess(report));
  const v1::Settings& settings = request.submission.settings();
  const FixtureFolder folder(arguments.Text(kFixturesDir), settings);
  ASSIGN_OR_RETURN(const bool written, folder.Update(report));
  const std::string& url = report.fixtures().url();
  RETURN_IF_ERROR(Print(
      output.is_json()
          ? Dump({{"folder", fs::absolute(folder.path())},
                  {"scale", settings.scale()},
                  {"seed", settings.seed()},
                  {"url", url.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(url)},
                  {"written", written}})
          : fmt::format("The fixtures are {}in {}{}\n", written ? "" : "already ",
                        folder.path().string(), url.empty() ? "" : ", and at " + url)));
  return 0;
}

}  // namespace

CliCommand DataCommand() {
  return {{"data", "Write the fixtures to <fixtures-dir>/<scale>",
           WithBuildOptions({kRef, kScale, kSeed, kForce, kFormat}),
           "  benchctl data pypi:1.5.0 --scale sf10\n"
           "  benchctl data --seed 7 --force"},
          Data};
}

}  // namespace bench
