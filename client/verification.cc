#include "client/verification.h"

#include "base/folders.h"
#include "base/text.h"
#include "proto/transcript.h"
#include "report/report_audit.h"
#include "security/pki/signature.h"

namespace bench {
namespace {

absl::StatusOr<Identity> FindSigner(int64_t job, const v1::Report& report,
                                    const std::vector<v1::Event>& events,
                                    const std::string& authority) {
  const v1::Signature& signature = events.back().signature();
  if (signature.version() < 1 || signature.version() > kNewestSignatureVersion) {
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

}  // namespace

absl::StatusOr<VerifiedJob> VerifyJob(
    Session& session, int64_t job, const std::function<absl::StatusOr<std::string>()>& authority) {
  v1::ReportRequest request;
  request.set_job(job);
  request.set_as_stored(true);
  ASSIGN_OR_RETURN(v1::Report report, session.Report(request));
  ASSIGN_OR_RETURN(const std::vector<v1::Event> events, session.Events(job));
  if (events.empty() || !events.back().has_signature()) {
    return Failure("job {} has no signature. A runner signs only a job that it has finished.", job);
  }
  ASSIGN_OR_RETURN(const std::string trusted, authority());
  const absl::StatusOr<Identity> signer = FindSigner(job, report, events, trusted);
  if (signer.ok()) return VerifiedJob{std::move(report), signer->name};
  return Failure("job {} does not verify: {}. Don't rely on its result.", job,
                 Message(signer.status()));
}

absl::StatusOr<std::string> ReadEmbeddedAuthority() {
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  const fs::path file = LocalSigner(folders.state).AuthorityFile();
  if (Exists(file)) return ReadFile(file, kMiB);
  return BadInput("there is no {}. Name the CA that the job was signed under, with --ca FILE.",
                  file.string());
}

}  // namespace bench
