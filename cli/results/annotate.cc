#include <absl/time/time.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/archive_client.h"
#include "report/rows.h"

namespace bench {
namespace {

using namespace options;

const Option kNote{"NOTE", "", "Replaces the job's note. '' removes it"};
const Option kSide{"--side", "SIDE", "The side to correct: base or candidate", "base"};
const Option kCommit{"--commit", "SHA", "The commit that this side really was"};
const Option kRefName{"--ref", "NAME", "That commit's branch or tag"};
const Option kSubject{"--subject", "TEXT", "Its commit's subject"};
const Option kCommittedAt{"--committed-at", "TIME", "Its commit's date, as 2026-02-28T10:00:00Z"};
const Option kAnnotatedCase{"--case", "CASE", "The case to exclude or include"};
const Option kExclude{
    .names = "--exclude", .help = "Take the job's result of it out of history", .kind = kSwitch};
const Option kInclude{.names = "--include", .help = "Put that result back", .kind = kSwitch};

absl::StatusOr<stored::Amendment> ReadAmendment(const Arguments& arguments) {
  stored::Amendment amendment;
  if (arguments.Has(kNote)) amendment.set_note(Printable(arguments.Text(kNote)));
  ASSIGN_OR_RETURN(const std::string side, arguments.Choice(kSide, {"base", "candidate"}));
  const auto field = [&](const char* name) {
    return stored::Amendment::descriptor()->FindFieldByName(side + "_" + name);
  };
  const auto* reflection = stored::Amendment::GetReflection();
  for (const auto& [option, name] :
       {std::pair{&kCommit, "commit"}, {&kRefName, "ref"}, {&kSubject, "subject"}}) {
    if (arguments.Has(*option))
      reflection->SetString(&amendment, field(name), PrintableLine(arguments.Text(*option)));
  }
  if (absl::Time time; arguments.Has(kCommittedAt)) {
    if (!absl::ParseTime(absl::RFC3339_full, arguments.Text(kCommittedAt), &time, nullptr) ||
        time < absl::UnixEpoch() || absl::ToCivilYear(time, absl::UTCTimeZone()).year() > 9999) {
      return arguments.Refuse(kCommittedAt, "a time with its zone, such as 2026-02-28T10:00:00Z");
    }
    reflection->SetInt64(&amendment, field("committed_at"), absl::ToUnixMicros(time));
  }
  return amendment;
}

// Of a job: the amendment unless that is empty, and what --case asks for.
absl::StatusOr<int> Send(const Arguments& arguments, stored::Amendment amendment,
                         const char* done) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const std::string project, ReadProjectFlag(arguments, session));
  std::string sentence = fmt::format("Job {} is {}.", job, done);
  nlohmann::ordered_json fields = {{"job", std::to_string(job)}};
  if (arguments.Has(kAnnotatedCase)) {
    stored::ExcludeRequest request;
    request.set_job(job);
    request.set_project(project);
    request.set_case_name(PrintableLine(arguments.Text(kAnnotatedCase)));
    request.set_puts_back(arguments.Has(kInclude));
    RETURN_IF_ERROR(ArchiveClient(session).Exclude(request));
    sentence = fmt::format("Job {}'s result of {} is {} history.", job, Quote(request.case_name()),
                           request.puts_back() ? "in" : "out of");
    fields.update({{"case", request.case_name()}, {"excluded", !request.puts_back()}});
  }
  if (amendment.ByteSizeLong() > 0) {
    stored::AmendRequest request;
    request.set_project(project);
    amendment.set_job(job);
    *request.mutable_amendment() = std::move(amendment);
    ASSIGN_OR_RETURN(const stored::AmendReceipt receipt, ArchiveClient(session).Amend(request));
    fields.update(RowJson(receipt));
  }
  return output.Confirm(sentence, fields);
}

absl::StatusOr<int> Annotate(const Arguments& arguments) {
  ASSIGN_OR_RETURN(stored::Amendment amendment, ReadAmendment(arguments));
  const bool has_case = arguments.Has(kAnnotatedCase);
  if ((arguments.Has(kExclude) && arguments.Has(kInclude)) ||
      has_case != (arguments.Has(kExclude) || arguments.Has(kInclude)))
    return BadInput("give --case together with either --exclude or --include.");
  if (!has_case && amendment.ByteSizeLong() == 0)
    return BadInput("give a NOTE, or a correction such as --commit.");
  return Send(arguments, std::move(amendment), "annotated");
}

absl::StatusOr<int> Delete(const Arguments& arguments) {
  stored::Amendment amendment;
  amendment.set_deleted(true);
  return Send(arguments, std::move(amendment), "deleted");
}

}  // namespace

CliCommand AnnotateCommand() {
  return {{"annotate",
           "Add a note, correct a commit, or exclude a result",
           {kJob, kNote, kSide, kCommit, kRefName, kSubject, kCommittedAt, kAnnotatedCase, kExclude,
            kInclude, kFormat},
           "  benchctl annotate 17 'The fan had failed'\n"
           "  benchctl annotate 17 --case write_overwrite --exclude\n"
           "  benchctl annotate 18 --commit 1a2b3c4 --committed-at 2026-02-28T10:00:00Z"},
          Annotate};
}

CliCommand DeleteCommand() {
  return {{"delete",
           "Delete a job's results, log and files for good",
           {kJob, kFormat},
           "  benchctl delete 17"},
          Delete};
}

}  // namespace bench
