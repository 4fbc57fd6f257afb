#include "controller/queue/queue.h"

#include "base/digest.h"
#include "base/text.h"
#include "controller/queue/attempts.h"
#include "controller/queue/forecast.h"
#include "proto/job_kind.h"
#include "proto/work.h"

namespace bench {
namespace {

// For a call whose result does not depend on the time.
constexpr absl::Time kAnyTime = absl::UnixEpoch();

absl::StatusOr<Job> Require(Transition& step, int64_t id) {
  if (const Job* open = step.board.Find(id)) return *open;
  if (std::optional<Job> ended = step.tables.FindJob(id)) return *std::move(ended);
  return NoSuchJob(id);
}

absl::Status RefuseRevoked(const Board& board, const Identity& identity) {
  const auto found = board.revocations.find(Queue::Holder(identity.role, identity.name));
  if (found == board.revocations.end() || identity.enrolled > found->second)
    return absl::OkStatus();
  return absl::PermissionDeniedError(fmt::format(
      "the certificate of the {0} {1} was revoked. Make another with `benchctl {0} add`.",
      RoleName(identity.role), Quote(identity.name)));
}

v1::Ending Cancellation(const std::string& how) {
  v1::Ending ending;
  if (!how.empty()) ending.set_message("It was cancelled " + PrintableLine(how) + ".");
  return ending;
}

Job JobFor(const NewJob& request, absl::Time now) {
  const v1::JobSpec& spec = request.spec;
  const v1::Settings& settings = spec.settings();
  return {.project = spec.project(),
          .base_ref = spec.base().ref(),
          .candidate_ref = spec.candidate().ref(),
          .digest = ContentKey({spec.SerializeAsString()}),
          .workload = ContentKey(
              {spec.scope(), v1::JobKind_Name(spec.kind()), spec.base().recipe().harness(),
               settings.suite(), settings.scale(),
               Join({settings.cases().begin(), settings.cases().end()}, "\n") +
                   spec.work().SerializeAsString() + (spec.has_continuing() ? "continued" : "")}),
          .wanted_runner = spec.runner(),
          .owner = request.owner,
          .bisection = request.bisection,
          .most_parts =
              KindOf(spec).compares_two_refs && spec.runner().empty() && !spec.has_continuing()
                  ? std::clamp(settings.runners(), 1, kMostParts)
                  : 1,
          .submitted = now,
          .background = request.background};
}

absl::StatusOr<v1::Receipt> AddOrJoin(Transition& step, const NewJob& request) {
  Job job = JobFor(request, step.now);
  v1::Receipt receipt;
  if (const Job* twin = step.board.WaitingTwin(job.digest)) {
    job = *twin;
    ++job.submissions;
    job.background &= request.background;
    step.Save(job);
    receipt.set_joined(true);
  } else if (step.board.waiting_count() >= kMaxWaitingJobs) {
    return Failure("the queue is full, at its limit of {} jobs. Wait, or cancel some.",
                   kMaxWaitingJobs);
  } else {
    step.tables.AddJob(job, request.spec);
    step.board.Put(job);
    step.effects.may_start_work = true;
  }
  if (!request.key.empty()) step.tables.PutSubmission(request.key, {job.id, false, request.digest});
  receipt.set_job(job.id);
  return receipt;
}

// It needs no runner, and so waits for none.
void EndUnmeasured(Transition& step, int64_t id, const v1::JobSpec& spec,
                   const ReportMaker& make_report) {
  Job job = *step.board.Find(id);
  job.state = v1::SUCCEEDED;
  const std::optional report = make_report(job, spec, [] { return std::vector<v1::Event>(); });
  Transition{step.board, step.tables, step.policy, step.now, step.effects, report}.End(
      std::move(job), v1::SUCCEEDED, {});
}

}  // namespace

absl::Status Queue::Apply(absl::Time now, const std::function<absl::Status(Transition&)>& work,
                          const std::optional<v1::Report>& verdicts) {
  const std::lock_guard lock(mutex_);
  Effects effects;
  absl::Status outcome;
  absl::Status stored = store_.Transact([&](Tables& tables) {
    if (!board_) board_ = Board::Load(tables);
    Transition step{*board_, tables, policy_, now, effects, verdicts};
    for (const Job& job : std::exchange(board_->lost, {}))
      step.Fail(job, Damage{job.id, "its state"}.Sentence());
    outcome = work(step);
    return absl::OkStatus();
  });
  if (!stored.ok()) {
    board_.reset();
    return failure_since_tick_ = stored;
  }
  Publish(effects);
  return outcome;
}

void Queue::Publish(const Effects& effects) {
  for (const auto& [state, count] : effects.totals.ended) totals_.ended[state] += count;
  totals_.retries += effects.totals.retries;
  totals_.samples += effects.totals.samples;
  for (const std::string& line : effects.log_lines) log_(line);
  for (const int64_t job : effects.changed_jobs) BellOf(job).Ring();
  if (effects.has_parts_for_idle_runners ||
      (effects.may_start_work && board_->waiting_count() > 0 &&
       std::cmp_less(board_->running_count(), policy_.max_running_jobs))) {
    work_bell_.Ring();
  }
}

void Queue::Reload() {
  const std::lock_guard lock(mutex_);
  board_.reset();
}

void Queue::RingAll() {
  work_bell_.Ring();
  for (Bell& bell : job_bells_) bell.Ring();
}

absl::StatusOr<v1::Receipt> Queue::Add(const NewJob& request, absl::Time now) {
  v1::Receipt receipt;
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    const auto earlier =
        request.key.empty() ? std::nullopt : step.tables.FindSubmission(request.key);
    if (earlier && earlier->job == 0) return Failure("the submission was withdrawn.");
    if (earlier && !earlier->digest.empty() && earlier->digest != request.digest) {
      return absl::AlreadyExistsError(fmt::format(
          "the key {} was used for job {}, which asked for something else. Use a new key.",
          Quote(request.key), earlier->job));
    }
    if (earlier) {
      receipt.set_job(earlier->job);
    } else {
      ASSIGN_OR_RETURN(receipt, AddOrJoin(step, request));
      if (request.spec.is_unaffected())
        EndUnmeasured(step, receipt.job(), request.spec, make_report_);
    }
    return absl::OkStatus();
  }));
  return receipt;
}

absl::StatusOr<int64_t> Queue::Withdraw(const std::string& key, absl::Time now,
                                        const std::string& how) {
  SubmissionRecord record;
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    record = step.tables.FindSubmission(key).value_or(SubmissionRecord());
    if (record.withdrawn) return absl::OkStatus();
    step.tables.PutSubmission(key, {record.job, true});
    const Job* open = step.board.Find(record.job);
    if (open == nullptr) return absl::OkStatus();
    Job job = *open;
    if (--job.submissions > 0) {
      step.Save(job);
    } else {
      step.End(std::move(job), v1::CANCELLED, Cancellation(how));
    }
    return absl::OkStatus();
  }));
  return record.job;
}

absl::Status Queue::Cancel(int64_t id, absl::Time now, const std::string& how) {
  return Apply(now, [&](Transition& step) {
    ASSIGN_OR_RETURN(Job job, Require(step, id));
    if (!job.has_ended()) step.End(std::move(job), v1::CANCELLED, Cancellation(how));
    return absl::OkStatus();
  });
}

absl::StatusOr<bool> Queue::HasHeardSince(int64_t id, absl::Time since) {
  bool has_heard = true;
  RETURN_IF_ERROR(Apply(kAnyTime, [&](Transition& step) {
    const auto is_awaited = [&](const Part& part) {
      const auto heard = step.board.presence.find(part.runner);
      return part.state == v1::RUNNING && heard != step.board.presence.end() &&
             heard->second.heard < since;
    };
    const Job* job = step.board.Find(id);
    has_heard = job == nullptr || std::ranges::none_of(job->parts, is_awaited);
    return absl::OkStatus();
  }));
  return has_heard;
}

absl::StatusOr<v1::RunnerOrder> Queue::Synchronize(const Identity& runner,
                                                   const v1::RunnerState& state, absl::Time now) {
  v1::RunnerOrder order;
  std::optional<Job> awaits_verdicts;
  const auto reconcile = [&](Transition& step) {
    RETURN_IF_ERROR(RefuseRevoked(step.board, runner));
    order = Reconcile(step, runner.name, state);
    awaits_verdicts = step.effects.awaits_verdicts;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Apply(now, reconcile));
  if (!awaits_verdicts) return order;
  // A repeat of the message takes the ending, unless the attempt is over by then.
  absl::StatusOr<v1::Report> verdicts = Contained([&] { return DeriveVerdicts(*awaits_verdicts); });
  if (absl::IsUnavailable(verdicts.status())) return verdicts.status();
  if (verdicts.ok()) {
    RETURN_IF_ERROR(Apply(now, reconcile, *std::move(verdicts)));
    return order;
  }
  // Another try would fail in the same way.
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    const Job* job = step.board.Find(awaits_verdicts->id);
    if (job != nullptr && job->attempts() == awaits_verdicts->attempts())
      step.Fail(*job, Message(verdicts.status()));
    order = Reconcile(step, runner.name, state);
    return absl::OkStatus();
  }));
  return order;
}

absl::StatusOr<v1::Report> Queue::DeriveVerdicts(Job job) {
  job.state = v1::SUCCEEDED;
  for (Part& part : job.parts) part.state = v1::SUCCEEDED;
  ASSIGN_OR_RETURN(const v1::JobSpec spec,
                   store_.Get([&](Tables& tables) { return tables.Spec(job.id); }));
  absl::Status read;
  v1::Report report = make_report_(job, spec, AttemptEvents(store_, job, read));
  RETURN_IF_ERROR(read);
  return report;
}

absl::Status Queue::Tick(absl::Time now) {
  std::ignore = Apply(now, [&](Transition& step) {
    step.tables.Ping();
    // If the controller stood still or its clock was set, the silence was not the runners'.
    const absl::Duration gap = now - std::exchange(last_tick_, now).value_or(now);
    if (gap < absl::ZeroDuration() || gap > policy_.lease / 2) step.board.lease_starts.clear();
    ExpireLeases(step);
    return absl::OkStatus();
  });
  const std::lock_guard lock(mutex_);
  return std::exchange(failure_since_tick_, absl::OkStatus());
}

absl::Status Queue::HandBack(absl::Time now) {
  return Apply(now, [&](Transition& step) {
    HandBackAttempts(step);
    return absl::OkStatus();
  });
}

absl::Status Queue::Drain(const std::string& runner, bool drained, absl::Time now) {
  return Apply(now, [&](Transition& step) {
    step.SaveRunner(runner, {step.board.runners[runner].session, drained});
    step.effects.may_start_work = true;
    return absl::OkStatus();
  });
}

absl::StatusOr<bool> Queue::IsDrained(const std::string& runner) {
  bool is_drained = false;
  RETURN_IF_ERROR(Apply(kAnyTime, [&](Transition& step) {
    is_drained = step.board.runners[runner].drained;
    return absl::OkStatus();
  }));
  return is_drained;
}

absl::Status Queue::Revoke(const Identity& identity, absl::Time now) {
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    const std::string holder = Holder(identity.role, identity.name);
    absl::Time& through = step.board.revocations[holder];
    through = std::max(through, identity.enrolled);
    step.tables.PutRevocation(holder, through);
    step.effects.log_lines.push_back(holder + ": revoked");
    if (identity.role != Role::kRunner) return absl::OkStatus();

    step.board.presence.erase(identity.name);
    step.SaveRunner(identity.name, {step.board.runners[identity.name].session, /*drained=*/false});
    if (const Job* job = step.board.JobOf(identity.name))
      step.LoseAttempt(*job, identity.name, "was revoked");
    for (const int64_t id : step.board.WaitingOnlyFor(identity.name)) {
      step.Fail(*step.board.Find(id),
                fmt::format("its runner, {}, was revoked. Submit it to another.", identity.name));
    }
    return absl::OkStatus();
  }));
  RingAll();
  return absl::OkStatus();
}

absl::Status Queue::CheckNotRevoked(const Identity& identity) {
  return Apply(kAnyTime, [&](Transition& step) { return RefuseRevoked(step.board, identity); });
}

absl::StatusOr<Job> Queue::Find(int64_t id) {
  Job job;
  RETURN_IF_ERROR(Apply(kAnyTime, [&](Transition& step) {
    ASSIGN_OR_RETURN(job, Require(step, id));
    return absl::OkStatus();
  }));
  return job;
}

absl::StatusOr<v1::JobStatus> Queue::Status(int64_t id, absl::Time now) {
  v1::JobStatus status;
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    ASSIGN_OR_RETURN(const Job job, Require(step, id));
    status = Describe(step.board, job);
    if (job.state == v1::RUNNING) AddSettledCases(step.board, job, status);
    if (job.state != v1::QUEUED) return absl::OkStatus();
    const v1::QueueListing listing = Forecast(step.board, policy_, now);
    const auto listed = std::ranges::find(listing.jobs(), id, &v1::JobStatus::job);
    if (listed != listing.jobs().end()) status = *listed;
    return absl::OkStatus();
  }));
  return status;
}

absl::StatusOr<v1::QueueListing> Queue::List(absl::Time now, size_t most_waiting) {
  v1::QueueListing listing;
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    listing = Forecast(step.board, policy_, now, most_waiting);
    return absl::OkStatus();
  }));
  return listing;
}

absl::StatusOr<bool> Queue::IsIdle(absl::Time now) {
  bool is_idle = false;
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    is_idle = bench::IsIdle(step.board, policy_, now);
    return absl::OkStatus();
  }));
  return is_idle;
}

absl::StatusOr<FleetView> Queue::Fleet(const std::vector<std::string>& names, absl::Time now) {
  FleetView view;
  RETURN_IF_ERROR(Apply(now, [&](Transition& step) {
    const Board& board = step.board;
    view = {{}, board.revocations, board.running_count(), board.waiting_count(), totals_};
    for (const std::string& name : names)
      view.runners[name] = DescribeRunner(board, name, policy_, now);
    for (const auto& [name, unused] : board.presence) {
      view.runners[name] = DescribeRunner(board, name, policy_, now);
    }
    return absl::OkStatus();
  }));
  return view;
}

}  // namespace bench
