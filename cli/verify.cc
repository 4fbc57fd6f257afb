#include <nlohmann/json.hpp>

#include "base/folders.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job_flags.h"
#include "cli/operator_file.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/session.h"
#include "proto/transcript.h"
#include "report/report_audit.h"
#include "security/pki/credentials.h"
#include "security/pki/signature.h"

namespace bench {
namespace {

using namespace options;

const Option kCa{"--ca", "FILE", "The CA to trust. Default: the installation's"};

absl::StatusOr<std::string> ReadAuthority(const Arguments& arguments) {
  if (arguments.Has(kCa)) return ReadFile(arguments.Text(kCa), kMiB);
  if (UsesSharedController(arguments)) {
    ASSIGN_OR_RETURN(const Arguments settings, WithOperatorFile(arguments));
    ASSIGN_OR_RETURN(const Credentials credentials, Credentials::Read(settings, Role::kOperator));
    return credentials.authority();
  }
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  const fs::path file = LocalSigner(folders.state).AuthorityFile();
  if (Exists(file)) return ReadFile(file, kMiB);
  return BadInput("there is no {}. Name the CA that the job was signed under, with --ca FILE.",
                  file.string());
}

absl::StatusOr<Identity> FindSigner(int64_t job, const v1::Report& report,
                                    const std::vector<v1::Event>& events,
                                    const std::string& authority) {
  const v1::Signature& signature = events.back().signature();
  if (signature.version() != kSignatureVersion) {
    return Failure("its signature has version {}. If a newer release made it, upgrade Delta Bench",
                   signature.version());
  }
  Transcript transcript(job, report.spec());
  for (const v1::Event& event : events) transcript.Add(event);
  ASSIGN_OR_RETURN(Identity signer, CheckSignature(transcript.Statement(), signature.value(),
                                                   signature.certificate(), authority));
  if (signer.role != Role::kRunner)
    return Failure("{} signed it, who is no runner", Quote(signer.name));
  // An embedded runner goes by its host's name.
  const std::string& name = signer.name == LocalSigner::kName ? report.runner() : signer.name;
  if (report.job() != job || report.runner() != name) {
    return Failure("{} signed it, but the report is of job {} on {}", Quote(signer.name),
                   report.job(), Quote(report.runner()));
  }
  RETURN_IF_ERROR(AuditReport(report, events));
  return signer;
}

absl::StatusOr<int> Verify(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  v1::ReportRequest request;
  request.set_job(job);
  ASSIGN_OR_RETURN(const v1::Report report, session.Report(request));
  ASSIGN_OR_RETURN(const std::vector<v1::Event> events, session.Events(job));
  if (events.empty() || !events.back().has_signature()) {
    return Failure("job {} has no signature. A runner signs only a job that it has finished.", job);
  }
  ASSIGN_OR_RETURN(const std::string authority, ReadAuthority(arguments));
  const absl::StatusOr<Identity> signer = FindSigner(job, report, events, authority);
  if (!signer.ok()) {
    return Failure("job {} does not verify: {}. Don't rely on its result.", job,
                   Message(signer.status()));
  }

  const v1::JobSpec& spec = report.spec();
  std::string text =
      fmt::format("Job {} is as the runner {} signed it: its commits, builds, checks and samples.",
                  job, signer->name);
  nlohmann::ordered_json fields = {
      {"job", std::to_string(job)}, {"verified", true}, {"runner", signer->name}};
  for (const v1::Build& build : report.builds()) {
    const v1::Side& side = build.of_candidate() ? spec.candidate() : spec.base();
    const char* role = build.of_candidate() ? "candidate" : "base";
    text += fmt::format("\n{} {}\n  commit {}\n  build  {}", role, side.ref(), side.commit(),
                        build.digest());
    fields[role] = {{"ref", side.ref()}, {"commit", side.commit()}, {"build", build.digest()}};
  }
  return output.Confirm(text, fields);
}

}  // namespace

CliCommand VerifyCommand() {
  return {{"verify",
           "Check a job's signature against the CA",
           {kJob, kCa, kFormat},
           "  benchctl verify 17 --config site/operator.yaml"},
          Verify};
}

}  // namespace bench
