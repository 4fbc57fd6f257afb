#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/archive_client.h"
#include "proto/rpc.h"

namespace bench {
namespace {

using namespace options;

const Option kAttachedFile{.names = "FILE", .help = "Of up to 12 MiB", .kind = kRequired};
const Option kAttachedName{"--name", "NAME", "What the job calls it. Default: the file's name"};

absl::StatusOr<int> Attach(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  const fs::path file = arguments.Text(kAttachedFile);
  stored::AttachRequest request;
  request.set_job(job);
  request.set_name(PrintableLine(arguments.Has(kAttachedName) ? arguments.Text(kAttachedName)
                                                              : file.filename().string()));
  ASSIGN_OR_RETURN(*request.mutable_data(), ReadFile(file, kMaxAttachmentBytes));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  RETURN_IF_ERROR(ArchiveClient(session).Attach(request));
  return output.Confirm(
      fmt::format("Job {} has the attachment {}. Its page links to it.", job,
                  Quote(request.name())),
      {{"job", std::to_string(job)}, {"name", request.name()}, {"sha256", Sha256(request.data())}});
}

}  // namespace

CliCommand AttachCommand() {
  return {{"attach",
           "Keep a file with a job, until the job is deleted",
           {kJob, kAttachedFile, kAttachedName, kFormat},
           "  benchctl attach 17 query-plan.txt"},
          Attach};
}

}  // namespace bench
