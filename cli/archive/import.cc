#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/importer.h"

namespace bench {
namespace {

using namespace options;

const Option kPaths{"PATH...", "", "Result files, or folders of them"};

nlohmann::ordered_json FilesJson(const ImportOutcome::Files& files, const char* key) {
  auto list = nlohmann::ordered_json::array();
  for (const auto& [file, text] : files) list.push_back({{"file", file}, {key, text}});
  return list;
}

absl::StatusOr<int> Import(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  if (arguments.List(kPaths).empty()) return BadInput("name a result file, or a folder of them.");
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::ProjectDescription project, session.Describe(ReadProject(arguments)));
  ASSIGN_OR_RETURN(const ImportOutcome outcome,
                   ImportResultFiles(session, project.name(), arguments.List(kPaths)));
  const size_t refused = outcome.refused.size();
  if (outcome.imported.size() + outcome.known.size() + refused == 0)
    return BadInput("there is no .json file there.");
  const std::string sentence =
      fmt::format("Imported {}; {} known from before, {} refused.",
                  Count(outcome.imported.size(), "file"), outcome.known.size(), refused);
  RETURN_IF_ERROR(output
                      .Confirm(sentence, {{"imported", FilesJson(outcome.imported, "job")},
                                          {"known", FilesJson(outcome.known, "job")},
                                          {"refused", FilesJson(outcome.refused, "reason")}})
                      .status());
  if (refused > 0)
    return BadInput("refused {}. Mend or remove them, and repeat.", Count(refused, "file"));
  return 0;
}

}  // namespace

CliCommand ImportCommand() {
  return {{"import",
           "Add result files of delta-rs-benchmarking to the history",
           {kPaths, kFormat},
           "  benchctl import ~/delta-rs-benchmarking/results"},
          Import};
}

}  // namespace bench
