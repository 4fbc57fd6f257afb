#include "controller/github/bot.h"

#include "base/pause.h"
#include "base/routine.h"
#include "controller/github/announcer.h"
#include "controller/github/checks.h"
#include "controller/github/dispatcher.h"
#include "controller/github/poller.h"
#include "controller/github/queue_commands.h"
#include "controller/github/replies.h"
#include "controller/github/threads.h"
#include "controller/github/triage.h"
#include "controller/github/webhook.h"
#include "controller/github/worklist.h"
#include "controller/jobs/submission_check.h"

namespace bench::github {
namespace {

constexpr double kSecondsBetweenRounds = 0.2;
constexpr double kSecondsBetweenAnnouncements = 2;
// With many jobs open, the rounds must leave the database to deliveries and runners.
constexpr double kRestPerWork = 10;

double ThreadCpuSeconds() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(used));
}

class ThreadedBot final : public Bot {
 public:
  ThreadedBot(const Settings& settings, archive::Dataset& dataset, Queue& queue,
              Submitter& submitter)
      : repository_(settings, is_stopping_),
        context_{settings, dataset.store(), dataset, queue, submitter, repository_, is_stopping_} {}
  ~ThreadedBot() override { has_stopped_ = true; }

  absl::Status Begin() {
    ASSIGN_OR_RETURN(const Profile profile, context_.LoadProfile());
    v1::Submission usual;
    *usual.mutable_settings() = context_.settings.job;
    if (const absl::Status checked = CheckSubmission(usual, profile, true); !checked.ok()) {
      Log("with the settings under `github:`, a plain `run benchmark` will be refused: {}",
          Message(checked));
    }
    RETURN_IF_ERROR(poller_.Begin());
    // Apart, so that neither a slow fetch nor a long list holds up a reaction.
    Repeat([this] { poller_.PollIfDue(); });
    Repeat([this] {
      comments_.Round();
      queue_commands_.Round();
    });
    Repeat([this] { reactions_.Round(); });
    Repeat([this] { orders_.Round(); });
    Repeat([this] {
      replies_.Round();
      open_threads_.Round();
      runs_.Round();
    });
    if (context_.settings.announces) {
      announcing_.emplace("telling pull requests of regressions", kSecondsBetweenAnnouncements,
                          [this](const Cancelled& /*is_over*/) { return announcer_.Round(); });
    }
    return absl::OkStatus();
  }

  HttpServer::Routes Routes() override {
    if (context_.settings.webhook_secret.empty()) return {};
    return {{"/github/webhook", WebhookRoute(context_.settings, inbox_)}};
  }

 private:
  void Repeat(std::function<void()> round) {
    workers_.emplace_back([this, round = std::move(round)] {
      for (double pause = 0; !has_stopped_ && Pause(pause, is_stopping_).ok();) {
        const double before = ThreadCpuSeconds();
        round();
        pause = std::max(kSecondsBetweenRounds, kRestPerWork * (ThreadCpuSeconds() - before));
      }
    });
  }

  std::atomic<bool> has_stopped_ = false;
  const Cancelled is_stopping_ = [this] { return has_stopped_.load(); };
  Repository repository_;
  const Context context_;
  Inbox inbox_{context_};
  Poller poller_{context_};
  Triage triage_{context_};
  Threads threads_{context_};
  Checks checks_{context_};
  Worklist<record::Comment> comments_{context_, std::bind_front(&Triage::Decide, &triage_)};
  Worklist<QueueCommand> queue_commands_{context_,
                                         std::bind_front(RunQueueCommand, std::cref(context_))};
  Worklist<record::Order> orders_{context_, std::bind_front(Dispatch, std::cref(context_))};
  Worklist<record::Reaction> reactions_{context_,
                                        std::bind_front(PostReaction, std::cref(context_))};
  Worklist<record::Reply> replies_{context_, std::bind_front(PostReply, std::cref(context_))};
  Worklist<record::Thread> open_threads_{context_, std::bind_front(&Threads::Publish, &threads_)};
  Worklist<record::Run> runs_{context_, std::bind_front(&Checks::Publish, &checks_)};
  Announcer announcer_{context_};
  // Last, so that they end first.
  std::optional<Routine> announcing_;
  std::vector<std::jthread> workers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Bot>> Bot::Start(const Settings& settings, archive::Dataset& dataset,
                                                Queue& queue, Submitter& submitter) {
  auto bot = std::make_unique<ThreadedBot>(settings, dataset, queue, submitter);
  RETURN_IF_ERROR(bot->Begin());
  return bot;
}

}  // namespace bench::github
