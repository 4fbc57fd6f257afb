#include "controller/history/bisector.h"

#include <absl/time/clock.h>

#include <cmath>

#include "base/text.h"
#include "controller/store/history_tables.h"
#include "proto/work.h"
#include "report/history_report.h"

namespace bench {
namespace {

using Bisection = Bisector::Bisection;

constexpr size_t kMostRefs = 20'000;
constexpr size_t kMostOpen = 100;

std::string KeyOfJob(const Bisection& bisection, int number) {
  return fmt::format("bisection {} job {}", bisection.id(), number);
}

bool HasSecretLogin(const std::string& repository) {
  constexpr size_t kShortestToken = 20;
  const std::vector<std::string> parts = Split(repository, '/');
  if (parts.size() < 2 || !Lowercase(parts[0]).starts_with("http")) return false;
  const size_t login = parts[1].rfind('@');
  return login != std::string::npos && (parts[1].find(':') < login || login >= kShortestToken);
}

// Equal for two that would do the same.
std::string Purpose(Bisection bisection) {
  v1::Submission& submission = *bisection.mutable_submission();
  // Masked values look alike, and may differ.
  if (!submission.work().has_secrets()) submission.mutable_settings()->clear_storage_credentials();
  submission.mutable_settings()->clear_rule();  // A stored one may have it.
  submission.set_base_ref(bisection.refs(0));
  submission.set_candidate_ref(*bisection.refs().rbegin());
  return submission.SerializeAsString();
}

// A person's bisection may have found the commit of a change that the watcher had left as a span.
void NarrowKnownChanges(HistoryTables& history, const Bisection& bisection) {
  history_record::ChangesRequest request;
  request.set_case_name(bisection.case_name());
  request.set_limit(1000);
  const auto place = [&](const std::string& commit) {
    return std::ranges::find(bisection.refs(), commit) - bisection.refs().begin();
  };
  const auto outside = bisection.refs_size();
  history_record::ChangeListing listing = history.Changes(request);
  for (history_record::Change& change : *listing.mutable_changes()) {
    const auto from = place(change.from_commit());
    const auto to = place(change.to_commit());
    const bool has_culprit =
        (from < bisection.bad() || (from == outside && to != outside)) && to >= bisection.bad();
    if (change.has_first_bad() || change.measure() != bisection.measure() || !has_culprit ||
        (change.has_ratio() && (change.ratio() > 1) != (bisection.effect() > 0)))
      continue;
    change.set_bisection(bisection.id());
    // If the commit has only a part of it, the span still stands.
    const double rest = std::log(
        change.has_ratio() && bisection.has_ratio() ? change.ratio() / bisection.ratio() : 1);
    if (std::abs(rest) <= std::abs(bisection.effect()) / 3) {
      change.set_first_bad(bisection.refs(bisection.bad()));
      change.set_subject(bisection.subject());
    }
    history.PutChange(change);
  }
}

void Save(Tables& tables, Bisection& bisection) {
  HistoryTables history(tables);
  history.PutBisection(bisection, !HasEnded(bisection));
  const bool is_found = bisection.stage() == Bisection::FOUND;
  const bool is_spread = bisection.is_for_rest() && (bisection.stage() == Bisection::RANGE ||
                                                     bisection.stage() == Bisection::UNCONFIRMED);
  if (is_found && bisection.change() == 0) NarrowKnownChanges(history, bisection);
  std::optional<history_record::Change> change;
  if (is_found || is_spread) change = history.FindChange(bisection.change());
  if (!change) return;

  if (bisection.is_for_rest()) {
    change->clear_id();
    change->clear_expected();
    change->set_bisection(bisection.id());
  }
  change->set_job(*bisection.jobs().rbegin());
  // A commit is blamed for what it did itself, and not for the whole span that was compared.
  if (change->has_ratio())
    change->set_ratio(bisection.has_ratio() ? bisection.ratio() : std::exp(bisection.effect()));
  change->set_kind(bisection.stage() == Bisection::UNCONFIRMED ? "drift" : "step");
  if (is_found) {
    change->set_first_bad(bisection.refs(bisection.bad()));
    change->set_subject(bisection.subject());
  } else {
    change->clear_first_bad();
    change->clear_subject();
    change->set_from_commit(bisection.refs(bisection.good()));
    change->set_to_commit(bisection.refs(bisection.bad()));
  }
  history.PutChange(*change);
  if (std::optional<Bisection> rest = SearchForTheRest(bisection))
    history.PutBisection(*rest, /*is_open=*/true);
}

}  // namespace

absl::StatusOr<Bisection> Bisector::Plan(const history_record::BisectRequest& request,
                                         const Cancelled& cancelled) const {
  if (HasSecretLogin(request.submission().project().repository())) {
    return BadInput(
        "a bisection is stored with its --repo, and that URL has a password or a token. "
        "Leave it out, and give it to git through a credential helper.");
  }
  Bisection bisection;
  bisection.set_measure(request.measure());
  v1::Submission& submission = *bisection.mutable_submission() = request.submission();
  submission.set_kind(v1::COMPARE);
  submission.clear_key();
  std::map<std::string, std::string> reverts;
  ASSIGN_OR_RETURN(const std::vector<std::string> refs,
                   jobs_.submitter.RefsBetween(submission, cancelled, &reverts));
  if (refs.size() < 2) return BadInput("GOOD and BAD are the same, so there is nothing to search.");
  if (refs.size() > kMostRefs)
    return BadInput("there are over {} commits between them. Choose a later GOOD.", kMostRefs);
  bisection.mutable_refs()->Add(refs.begin(), refs.end());
  // Each job must run the same benchmarks.
  if (HasCases(submission.work()) || submission.settings().suite() != "all")
    submission.mutable_work()->set_benchmarks_ref(refs.back());
  for (const auto& [commit, revert] : reverts) {
    Bisection::Span span;
    span.set_first(static_cast<int>(std::ranges::find(refs, commit) - refs.begin()));
    span.set_last(static_cast<int>(std::ranges::find(refs, revert) - refs.begin()));
    if (span.first() < span.last() && span.last() < bisection.refs_size())
      *bisection.add_reverts() = span;
  }
  return bisection;
}

absl::StatusOr<Bisection> Bisector::Start(const history_record::BisectRequest& request,
                                          const Cancelled& cancelled) {
  const Mirrors::Hold hold = jobs_.submitter.HoldMirrors();
  ASSIGN_OR_RETURN(Bisection bisection, Plan(request, cancelled));
  const std::string purpose = Purpose(bisection);
  RETURN_IF_ERROR(jobs_.store().Transact([&](Tables& tables) {
    const std::vector<Bisection> open = HistoryTables(tables).OpenBisections();
    const auto twin = std::ranges::find_if(open, [&](const Bisection& other) {
      return Purpose(other) == purpose && !other.is_for_rest() &&
             (request.measure().empty() || other.measure() == request.measure() ||
              other.sought() == request.measure());
    });
    if (twin != open.end()) {
      bisection = *twin;
    } else if (open.size() >= kMostOpen) {
      return Failure("{} bisections are under way, which is the limit. Wait for one.", kMostOpen);
    } else {
      Save(tables, bisection);
    }
    return absl::OkStatus();
  }));
  return bisection;
}

absl::StatusOr<Bisection> Bisector::Find(int64_t id) const {
  ASSIGN_OR_RETURN(auto found, jobs_.store().Get([&](Tables& tables) {
    return HistoryTables(tables).FindBisection(id);
  }));
  if (found) return *std::move(found);
  return BadInput("there is no bisection {}.", id);
}

absl::StatusOr<std::vector<Bisection>> Bisector::Open() const {
  return jobs_.store().Get([](Tables& tables) { return HistoryTables(tables).OpenBisections(); });
}

absl::StatusOr<Bisection> Bisector::Cancel(int64_t id) {
  RETURN_IF_ERROR(jobs_.store().Transact([&](Tables& tables) {
    if (auto found = HistoryTables(tables).FindBisection(id); found && !HasEnded(*found)) {
      found->set_stage(Bisection::CANCELLED);
      Save(tables, *found);
    }
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(Bisection bisection, Find(id));
  // The second is one that may be on its way into the queue just now.
  for (const int number : {bisection.jobs_size(), bisection.jobs_size() + 1})
    RETURN_IF_ERROR(
        jobs_.queue
            .Withdraw(KeyOfJob(bisection, number), absl::Now(), "together with its bisection")
            .status());
  return bisection;
}

absl::Status Bisector::SubmitNext(Bisection& bisection, const Cancelled& cancelled) const {
  const Mirrors::Hold hold = jobs_.submitter.HoldMirrors();
  const absl::StatusOr<int64_t> job =
      jobs_.Submit(jobs_.submitter.Pin(NextComparison(bisection), cancelled),
                   {.key = KeyOfJob(bisection, bisection.jobs_size() + 1),
                    .background = bisection.submission().background(),
                    .owner = fmt::format("bisection {}", bisection.id()),
                    .bisection = bisection.id()});
  if (absl::IsUnavailable(job.status()) || absl::IsCancelled(job.status())) return job.status();
  if (job.ok()) {
    bisection.add_jobs(*job);
    bisection.set_awaits_job(true);
    return absl::OkStatus();
  }
  // A release that is listed but can't be had is like a commit that does not build.
  v1::Report refusal;
  refusal.set_state(v1::FAILED);
  refusal.mutable_ending()->set_cause(
      absl::IsInvalidArgument(job.status()) ? v1::Ending::BROKEN_CODE : v1::Ending::INFRASTRUCTURE);
  refusal.mutable_ending()->set_message(Printable(Message(job.status())));
  Advance(bisection, refusal);
  return absl::OkStatus();
}

absl::Status Bisector::StepOne(Bisection bisection, const Cancelled& cancelled) {
  const bool has_advanced = bisection.awaits_job();
  if (has_advanced) {
    ASSIGN_OR_RETURN(const auto report, jobs_.Outcome(*bisection.jobs().rbegin(), cancelled));
    if (!report) return absl::OkStatus();
    bisection.set_awaits_job(false);
    bisection.set_subject(report->spec().candidate().subject());
    Advance(bisection, *report);
  }
  // At once, or the watcher would find the queue empty between any two of its jobs.
  if (!HasEnded(bisection)) {
    ASSIGN_OR_RETURN(const bool is_idle, jobs_.queue.IsIdle(absl::Now()));
    if (is_idle || !bisection.submission().background()) {
      RETURN_IF_ERROR(SubmitNext(bisection, cancelled));
    } else if (!has_advanced) {
      return absl::OkStatus();
    }
  }
  return jobs_.store().Transact([&](Tables& tables) {
    const bool was_cancelled =
        HasEnded(HistoryTables(tables).FindBisection(bisection.id()).value());
    if (!was_cancelled) Save(tables, bisection);
    return absl::OkStatus();
  });
}

absl::Status Bisector::Step(const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(std::vector<Bisection> open, Open());
  absl::Status outcome;
  for (Bisection& bisection : open)
    outcome.Update(Contained([&] { return StepOne(std::move(bisection), cancelled); }));
  return outcome;
}

}  // namespace bench
