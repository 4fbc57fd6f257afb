#include "agent/explain/explain.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "agent/explain/recording.h"
#include "agent/measure/turns.h"
#include "analysis/changed_code.h"
#include "analysis/measures.h"
#include "analysis/usage.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "proto/rpc.h"

namespace bench {
namespace {

// It goes on after the fewest pairs until a function stands out, or one of the limits is reached.
constexpr int kFewestSampledPairs = 5;
constexpr int kMostSampledPairs = 12;
constexpr double kSecondsForExplanation = 40;

// These are for one process. Every sample takes 32 KiB, also outside of the timed part.
constexpr double kSecondsOfSampledSteps = 0.5;
constexpr double kMostSampledSteps = 200;
constexpr double kWantedSamples = 600;
constexpr double kMostRecordedSamples = 4000;
constexpr double kShortestPeriodNanoseconds = 250e3;

constexpr double kNotableShare = 0.25;

double MeanOf(const SideRun& run, const std::function<double(const Answer&)>& value) {
  double sum = 0;
  for (const Answer& step : run.steps) sum += value(step);
  return sum / static_cast<double>(run.steps.size());
}

double ElapsedMs(const SideRun& run) {
  return MeanOf(run, [](const Answer& step) { return step.sample.elapsed_ms(); });
}

double CpuMs(const SideRun& run) {
  return MeanOf(run, [](const Answer& step) { return step.sample.metrics().at(kCpuMetric); });
}

double CpuWaitMs(const SideRun& run) {
  return MeanOf(run, [](const Answer& step) { return step.sample.metrics().at(kCpuWaitMetric); });
}

// Of its steps, with their set-up.
double Seconds(const SideRun& run) {
  int64_t sum = 0;
  for (const Answer& step : run.steps) sum += step.usage.whole.wall_nanoseconds;
  return static_cast<double>(sum) / 1e9;
}

double WarmUpCpuNanoseconds(const SideRun& run) {
  int64_t sum = 0;
  for (const Answer& step : run.warm_up) sum += step.usage.whole.cpu_nanoseconds;
  return static_cast<double>(sum);
}

// About how much of what the counters cover is the timed part.
double TimedShare(const SideRun& run) {
  const bool is_marked = run.steps[0].usage.start_nanoseconds != 0;
  const double timed_ms = ElapsedMs(run) * static_cast<double>(run.steps.size());
  return is_marked ? 1 : std::min(1.0, timed_ms / (1e3 * Seconds(run)));
}

// A harness that does not mark its timed part is taken to answer right after it.
std::vector<Recording::Span> TimedSpans(const SideRun& run) {
  std::vector<Recording::Span> spans;
  for (const Answer& step : run.steps) {
    const int64_t stop = step.usage.stop_nanoseconds;
    const int64_t start = step.usage.start_nanoseconds != 0
                              ? step.usage.start_nanoseconds
                              : stop - std::llround(1e6 * step.sample.elapsed_ms());
    spans.emplace_back(std::clamp(start, spans.empty() ? 1 : spans.back().second + 1, stop), stop);
  }
  return spans;
}

class Explainer {
 public:
  Explainer(const JobContext& job, const Cache& cache, std::array<const Harness*, 2> sides,
            const CaseEnvironment& environment, const v1::Explaining::Target& target)
      : job_(job),
        cache_(cache),
        sides_(sides),
        environment_(environment),
        target_(target),
        is_memory_(target.measure() == MemoryMeasure().name) {}

  // A Failure is the case's own.
  absl::Status Run(v1::Explanation& explanation) {
    const Stopwatch sampling;
    RETURN_IF_ERROR(Plan());
    while (samples_.pairs() < kFewestSampledPairs ||
           (samples_.pairs() < kMostSampledPairs && sampling.Seconds() < kSecondsForExplanation &&
            samples_.Grown().empty())) {
      job_.journal.SetProgress("sampling", fmt::format("pair {} of {}, in {}", samples_.pairs() + 1,
                                                       target_.case_name(), target_.measure()));
      RETURN_IF_ERROR(SamplePair());
    }
    Conclude(explanation);
    explanation.set_seconds(sampling.Seconds());
    const std::string stacks = samples_.Stacks().SerializeAsString();
    if (stacks.size() > kMaxAttachmentBytes) return absl::OkStatus();
    ASSIGN_OR_RETURN(*explanation.mutable_stacks(), job_.put_artifact(stacks));
    return absl::OkStatus();
  }

 private:
  // Memory that is used again raises no fault, so there only a process's first step tells.
  int WarmUpSteps() const { return is_memory_ ? 0 : std::max(1, job_.settings().warmup()); }

  // The sides take turns, as in a timed pair, so that they meet the same noise.
  absl::StatusOr<std::vector<SideRun>> RunPair(const std::array<CaseEnvironment, 2>& environments,
                                               int steps) {
    const TurnPlan plan{
        .case_name = target_.case_name(), .warm_up_turns = WarmUpSteps(), .turns = steps};
    ASSIGN_OR_RETURN(
        TakenTurns turns,
        TakeTurns({sides_[0]->On(environments[0]), sides_[1]->On(environments[1])}, plan));
    std::vector<SideRun> pair = std::move(turns.sides);
    for (const size_t side : {0, 1}) {
      const HarnessProcess& process = *pair[side].process;
      const std::string role = sides_[side]->built().role();
      if (process.trial().result() == v1::Trial::UNSUPPORTED)
        return Failure("The {} does not support it: {}.", role, Quote(process.trial().message()));
      if (!process.works()) return Failure("The {} {}", role, process.trial().message());
      if (std::ranges::any_of(pair[side].steps,
                              [](auto& step) { return step.usage.stop_nanoseconds == 0; }))
        return Failure("The {} ended before its last request.", role);
    }
    return pair;
  }

  // A pair without the sampler shows how many steps and samples there is room for.
  absl::Status Plan() {
    ASSIGN_OR_RETURN(const std::vector<SideRun> pair,
                     RunPair({environment_, environment_}, is_memory_ ? 1 : 2));
    const double step_seconds = std::max(Seconds(pair[0]), Seconds(pair[1])) / 2;
    steps_ = is_memory_ ? 1
                        : static_cast<int>(std::clamp(kSecondsOfSampledSteps / step_seconds, 1.0,
                                                      kMostSampledSteps));
    const auto count =
        is_memory_ ? &launcher::Usage::page_faults : &launcher::Usage::cpu_nanoseconds;
    double period = is_memory_ ? 1 : kShortestPeriodNanoseconds;
    for (const SideRun& run : pair) {
      const double timed = MeanOf(run, [&](auto& step) { return step.usage.timed.*count; });
      const double whole = MeanOf(run, [&](auto& step) { return step.usage.whole.*count; });
      period =
          std::max({period, steps_ * timed * (is_memory_ ? 1 : TimedShare(run)) / kWantedSamples,
                    (WarmUpCpuNanoseconds(run) + steps_ * whole) / kMostRecordedSamples});
      unsampled_cpu_ms_ += CpuMs(run);
    }
    sampling_ = {is_memory_, std::llround(period)};
    guessed_timed_part_ = TimedShare(pair[1]) < 1 - kNotableShare;
    return absl::OkStatus();
  }

  absl::Status SamplePair() {
    std::array<std::optional<Recording>, 2> recordings;
    std::array<CaseEnvironment, 2> environments = {environment_, environment_};
    for (const size_t side : {0, 1}) {
      ASSIGN_OR_RETURN(TemporaryFolder folder, cache_.NewFolder());
      ASSIGN_OR_RETURN(recordings[side], Recording::Create(std::move(folder), sampling_));
      environments[side].instrument = std::bind_front(&Recording::Instrument, &*recordings[side]);
    }
    ASSIGN_OR_RETURN(const std::vector<SideRun> pair, RunPair(environments, steps_));

    samples_.StartPair();
    const double unit = is_memory_ ? static_cast<double>(sysconf(_SC_PAGESIZE)) : 1e-6;
    for (const size_t side : {0, 1}) {
      const SideRun& run = pair[side];
      ASSIGN_OR_RETURN(const ProcessSamples read, recordings[side]->Read(job_, TimedSpans(run)));
      const double calls = steps_ * MeanOf(run, [](auto& step) { return step.usage.calls; });
      for (const auto& stack : read.stacks)
        samples_.Add(side == 1, stack, unit * static_cast<double>(sampling_.period) / calls);
      for (const auto& [binary, count] : read.without_symbols) without_symbols_[binary] += count;
      read_ += static_cast<double>(read.stacks.size());
      lost_ += static_cast<double>(read.lost);
      has_python_ |= read.has_python;
      elapsed_ms_[side] += ElapsedMs(run) - CpuWaitMs(run);
      cpu_ms_[side] += CpuMs(run);
    }
    slower_pairs_ += ElapsedMs(pair[1]) > ElapsedMs(pair[0]) ? 1 : 0;
    return absl::OkStatus();
  }

  // Samples show only computing, and for most users only that outside of the kernel.
  void NoteUnsampledGrowth(v1::Explanation& explanation) const {
    const double pairs = samples_.pairs();
    const double growth = (elapsed_ms_[1] - elapsed_ms_[0]) / pairs;
    const double computing = std::max(0.0, (cpu_ms_[1] - cpu_ms_[0]) / pairs);
    if (slower_pairs_ < samples_.pairs() || growth < 0.05 * elapsed_ms_[0] / pairs) return;
    if (growth - computing > kNotableShare * growth)
      explanation.set_more_waiting_ms(growth - computing);
    const double unsampled = computing - (samples_.Total(true) - samples_.Total(false));
    if (unsampled > kNotableShare * growth && !guessed_timed_part_ && !has_python_)
      explanation.set_more_unsampled_cpu_ms(unsampled);
  }

  void Conclude(v1::Explanation& explanation) {
    if (!is_memory_) NoteUnsampledGrowth(explanation);
    // Following Python's calls slows it down. One factor for both sides makes up no growth.
    if (const double sampled = samples_.Total(false) + samples_.Total(true);
        has_python_ && !is_memory_ && sampled > unsampled_cpu_ms_)
      samples_.set_scale(unsampled_cpu_ms_ / sampled);
    for (v1::Explanation::Function& function : samples_.Grown()) {
      function.set_is_in_changed_file(
          IsInChangedFile(function.name(), function.file(), job_.spec.explaining()));
      *explanation.add_functions() = std::move(function);
    }
    explanation.set_base(samples_.Total(false));
    explanation.set_candidate(samples_.Total(true));
    explanation.set_pairs(samples_.pairs());
    explanation.set_guessed_timed_part(guessed_timed_part_ && !is_memory_);
    if (lost_ > 0) explanation.set_lost_share(lost_ / (lost_ + read_));
    for (const auto& [binary, count] : without_symbols_) {
      if (count > kNotableShare * read_) explanation.add_stripped(binary);
    }
  }

  const JobContext& job_;
  const Cache& cache_;
  std::array<const Harness*, 2> sides_;
  const CaseEnvironment& environment_;
  const v1::Explaining::Target& target_;
  bool is_memory_;

  int steps_ = 1;
  Sampling sampling_;
  double unsampled_cpu_ms_ = 0;  // Of a step of each side, together.
  bool guessed_timed_part_ = false;

  // Sums over the pairs.
  SampledPairs samples_;
  std::map<std::string, int> without_symbols_;
  double read_ = 0;
  double lost_ = 0;
  bool has_python_ = false;
  std::array<double, 2> elapsed_ms_{};
  std::array<double, 2> cpu_ms_{};
  int slower_pairs_ = 0;
};

}  // namespace

absl::Status ExplainTargets(const JobContext& job, const Cache& cache, const Harness& base,
                            const Harness& candidate, const CaseEnvironment& environment) {
  for (const v1::Explaining::Target& target : job.spec.explaining().targets()) {
    v1::Explanation explanation;
    explanation.set_case_name(target.case_name());
    explanation.set_measure(target.measure());
    const absl::Status explained =
        Explainer(job, cache, {&base, &candidate}, environment, target).Run(explanation);
    if (!absl::IsFailedPrecondition(explained)) RETURN_IF_ERROR(explained);
    explanation.set_problem(Printable(Message(explained)));
    if (target.has_commits() && !explanation.stripped().empty())
      *explanation.mutable_commits() = target.commits();
    job.journal.Record([&](v1::Event& event) { *event.mutable_explanation() = explanation; });
  }
  return absl::OkStatus();
}

}  // namespace bench
