#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/explain.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/variable_flags.h"
#include "cli/options.h"
#include "cli/output.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> Watch(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  if (arguments.Has(kExplain) || arguments.Has(kEnv) || arguments.Has(kBaseEnv) ||
      arguments.Has(kCandidateEnv))
    RETURN_IF_ERROR(GiveSecretsOfJob(arguments, session, job).status());
  ASSIGN_OR_RETURN(const v1::Report report, session.Watch(job));
  return arguments.Has(kExplain) ? ConcludeAndExplain(output, session, report)
                                 : output.Conclude(report);
}

}  // namespace

CliCommand WatchCommand() {
  return {{"watch", "Follow a job to its end; Ctrl-C leaves it running",
           WithSecretOptions(Output::WithOptions({kJob, kExplain})),
           "  benchctl watch \"$(benchctl compare main pr:123 --detach)\" --ci"},
          Watch};
}

}  // namespace bench
