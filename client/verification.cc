#include "client/verification.h"

#include <google/protobuf/util/message_differencer.h>

#include <span>

#include "analysis/attempt_record.h"
#include "base/folders.h"
#include "base/text.h"
#include "proto/transcript.h"
#include "report/report_audit.h"
#include "security/pki/signature.h"

namespace bench {
namespace {

using Events = std::span<const v1::Event>;

// Each attempt numbers its events from 1.
std::vector<Events> SplitIntoParts(Events events) {
  std::vector<Events> parts;
  while (!events.empty()) {
    const auto last =
        std::ranges::adjacent_find(events, std::greater_equal(), &v1::Event::sequence);
    const size_t size = last == events.end() ? events.size() : last - events.begin() + 1;
    parts.push_back(events.first(size));
    events = events.subspan(size);
  }
  return parts;
}

absl::StatusOr<Identity> FindSigner(int64_t job, const v1::Report& report, Events events,
                                    const std::string& runner, const std::string& authority) {
  const v1::Signature& signature = events.back().signature();
  if (signature.version() < 1 || signature.version() > kSignatureVersion) {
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
  if (report.job() != job || (signer.name != LocalSigner::kName && signer.name != runner)) {
    return Failure("{} signed it, but the report is of job {} on {}", Quote(signer.name),
                   report.job(), Quote(runner));
  }
  return signer;
}

// That none is missing or there twice, and that all measured the same builds.
absl::Status CheckPlaceOfPart(const v1::Report& report, Events events, int number, int count) {
  for (const v1::Event& event : events) {
    const v1::Part& part = event.selection().part();
    if (event.has_selection() && (part.number() != number || std::max(part.count(), 1) != count)) {
      return Failure("part {} of {} was signed as part {} of {}", number + 1, count,
                     part.number() + 1, std::max(part.count(), 1));
    }
    const auto is_same = [&](const v1::Build& build) {
      return build.of_candidate() == event.build().of_candidate() &&
             build.digest() == event.build().digest();
    };
    if (count > 1 && event.has_build() && std::ranges::none_of(report.builds(), is_same))
      return Failure("part {} measured another build than the report names", number + 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> FindSigners(int64_t job, const v1::Report& report,
                                                     const std::vector<v1::Event>& events,
                                                     const std::string& authority) {
  const std::vector<Events> parts = SplitIntoParts(events);
  const int count = std::max(report.part_runners_size(), 1);
  if (std::ssize(parts) != count)
    return Failure("its report names {}, but its events are of {}", Count(count, "part"),
                   parts.size());
  std::vector<std::string> signers;
  for (int number = 0; number < count; ++number) {
    const std::string& runner = count > 1 ? report.part_runners(number) : report.runner();
    ASSIGN_OR_RETURN(const Identity signer,
                     FindSigner(job, report, parts[number], runner, authority));
    RETURN_IF_ERROR(CheckPlaceOfPart(report, parts[number], number, count));
    signers.push_back(signer.name);
  }
  RETURN_IF_ERROR(AuditReport(report, events));
  return signers;
}

struct StoredJob {
  v1::Report report;
  std::vector<v1::Event> events;
};

absl::StatusOr<StoredJob> ReadStoredJob(Session& session, int64_t job) {
  v1::ReportRequest request;
  request.set_job(job);
  request.set_as_stored(true);
  StoredJob stored;
  ASSIGN_OR_RETURN(stored.report, session.Report(request));
  ASSIGN_OR_RETURN(stored.events, session.Events(job));
  return stored;
}

absl::Status RequireSignature(int64_t job, const StoredJob& stored) {
  const auto& [report, events] = stored;
  if (report.spec().is_unaffected())
    return Failure("job {} has no signature, since it measured nothing.", job);
  if (report.part_runners_size() > 1 && report.state() != v1::SUCCEEDED) {
    return Failure(
        "job {} is in {} parts, and has not succeeded. Such a job can be verified only once every "
        "part is finished and signed.",
        job, report.part_runners_size());
  }
  if (events.empty() || !events.back().has_signature())
    return Failure("job {} has no signature. A runner signs only a job that it has finished.", job);
  return absl::OkStatus();
}

std::vector<v1::Event> TakenOverBy(const StoredJob& later) {
  std::vector<v1::Event> copies;
  std::copy_if(later.events.begin(), std::ranges::find_if(later.events, &v1::Event::has_fixtures),
               std::back_inserter(copies), IsMeasurement);
  return copies;
}

bool AreCopiesTrue(const StoredJob& later, const StoredJob& earlier) {
  const auto are_equal = [](const auto& one, const auto& other) {
    return google::protobuf::util::MessageDifferencer::Equals(one, other);
  };
  std::vector<v1::Event> originals;
  std::ranges::copy_if(earlier.events, std::back_inserter(originals), [&](const v1::Event& event) {
    return IsMeasurement(event) && !IsMeasuredAnew(earlier.report, event);
  });
  const v1::JobSpec& spec = later.report.spec();
  const v1::JobSpec& first = earlier.report.spec();
  return are_equal(spec.base(), first.base()) && are_equal(spec.candidate(), first.candidate()) &&
         are_equal(spec.work(), first.work()) &&
         std::ranges::equal(TakenOverBy(later), originals, [&](auto& copy, auto& original) {
           return are_equal(copy.pair(), original.pair()) &&
                  are_equal(copy.trials(), original.trials());
         });
}

// Follows a signed job back through those that it continues, as far as they are signed too.
absl::Status CheckTakenOver(Session& session, StoredJob later, const std::string& authority,
                            VerifiedJob& verified) {
  while (later.report.has_fixtures() && later.report.spec().has_continuing()) {
    const int64_t job = later.report.spec().continuing().job();
    const std::vector<v1::Event> copies = TakenOverBy(later);
    if (job >= later.report.job()) return Failure("it continues job {}, which is no older", job);
    absl::StatusOr<StoredJob> earlier = ReadStoredJob(session, job);
    const bool is_gone = absl::IsInvalidArgument(earlier.status());
    if (!is_gone) RETURN_IF_ERROR(earlier.status());
    if (!is_gone && !AreCopiesTrue(later, *earlier))
      return Failure("what job {} took over is not what job {} has", later.report.job(), job);
    if (is_gone || !RequireSignature(job, *earlier).ok()) {
      const auto pairs = static_cast<int>(std::ranges::count_if(copies, &v1::Event::has_pair));
      if (!copies.empty()) verified.unverified = {job, pairs, is_gone};
      break;
    }
    const auto signers = FindSigners(job, earlier->report, earlier->events, authority);
    if (!signers.ok())
      return Failure("it rests on job {}, and there {}", job, Message(signers.status()));
    later = *std::move(earlier);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<VerifiedJob> VerifyJob(
    Session& session, int64_t job, const std::function<absl::StatusOr<std::string>()>& authority) {
  ASSIGN_OR_RETURN(StoredJob stored, ReadStoredJob(session, job));
  if (!stored.report.sent_by().empty())
    return Failure("job {} was sent over HTTP, so it has no signature to verify.", job);
  RETURN_IF_ERROR(RequireSignature(job, stored));
  ASSIGN_OR_RETURN(const std::string trusted, authority());
  const auto signers = FindSigners(job, stored.report, stored.events, trusted);
  VerifiedJob verified{stored.report, signers.value_or(std::vector<std::string>())};
  const absl::Status checked = signers.ok()
                                   ? CheckTakenOver(session, std::move(stored), trusted, verified)
                                   : signers.status();
  if (checked.ok()) return verified;
  if (absl::IsUnavailable(checked) || absl::IsCancelled(checked)) return checked;
  return Failure("job {} does not verify: {}. Don't rely on its result.", job, Message(checked));
}

absl::StatusOr<std::string> ReadEmbeddedAuthority() {
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  const fs::path file = LocalSigner(folders.state).AuthorityFile();
  if (Exists(file)) return ReadFile(file, kMiB);
  return BadInput("there is no {}. Name the CA that the job was signed under, with --ca FILE.",
                  file.string());
}

}  // namespace bench
