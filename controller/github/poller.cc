#include "controller/github/poller.h"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "controller/github/payloads.h"

namespace bench::github {
namespace {

// A comment may show up in the list after a later one has.
constexpr int64_t kOverlapSeconds = 120;
constexpr double kSecondsAfterFailure = 5;

// 0 for a plain issue. The list does not always tell, and then the look-up of the pull request
// does.
int64_t PullOf(const nlohmann::json& comment) {
  const std::string issue = TextAt(comment, "issue_url");
  int64_t number = 0;
  if (!absl::SimpleAtoi(issue.substr(issue.rfind('/') + 1), &number)) return 0;
  return TextAt(comment, "html_url").find(fmt::format("/issues/{}#", number)) == std::string::npos
             ? number
             : 0;
}

}  // namespace

absl::Status Poller::Begin() {
  cursor_.set_since_unix_seconds(absl::ToUnixSeconds(absl::Now()) - 1);
  return context_.Transact([&](GithubRecords& records) {
    cursor_ = records.Find<record::Cursor>(0).value_or(cursor_);
    records.Put(cursor_, State::kOpen);
  });
}

void Poller::PollIfDue() {
  const double interval = context_.settings.poll_seconds;
  if (since_poll_ &&
      since_poll_->Seconds() < (has_failed_ ? std::min(interval, kSecondsAfterFailure) : interval))
    return;
  if (context_.repository.IsKeepingQuiet()) return;
  const absl::Status polled = Contained([&] { return Poll(); });
  since_poll_.emplace();
  has_failed_ = absl::IsUnavailable(polled);
  if (!absl::IsCancelled(polled)) trouble_.Note(polled);
}

absl::Status Poller::Poll() {
  std::vector<record::Comment> commands;
  record::Cursor next = cursor_;
  std::string etag = etag_;
  RETURN_IF_ERROR(context_.repository.VisitComments(
      absl::FromUnixSeconds(cursor_.since_unix_seconds()), etag,
      [&](const nlohmann::json& comment) {
        const std::optional<absl::Time> updated = TimeAt(comment, "updated_at");
        if (!updated) return;
        next.set_since_unix_seconds(
            std::max(next.since_unix_seconds(), absl::ToUnixSeconds(*updated) - kOverlapSeconds));
        // Others may have edited it, and its author's permission says nothing about them.
        if (updated != TimeAt(comment, "created_at")) return;
        if (auto command = CommandIn(comment, PullOf(comment)))
          commands.push_back(*std::move(command));
      }));
  const bool has_moved = next.since_unix_seconds() != cursor_.since_unix_seconds();
  RETURN_IF_ERROR(context_.Transact([&](GithubRecords& records) {
    for (const record::Comment& command : commands) records.Add(command);
    if (has_moved) records.Put(next, State::kOpen);
  }));
  cursor_ = next;
  etag_ = has_moved ? "" : etag;
  return absl::OkStatus();
}

}  // namespace bench::github
