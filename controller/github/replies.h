// Answers that are posted once, and never edited.
#pragma once

#include "controller/github/context.h"

namespace bench::github {

// The profile's suites, if it has a catalog.
std::vector<std::string> SuitesOf(const Profile& profile);

// In Markdown: `lead`, and the error with the user's words as text.
std::string Explain(const std::string& lead, const absl::Status& error);

// To the command that `asked` stands for.
record::Reply ReplyTo(const auto& asked, const std::string& markdown) {
  auto reply = FollowUpOf<record::Reply>(asked);
  reply.set_body(markdown);
  return reply;
}

// Closes `asked`, and leaves the reply to be posted.
absl::Status Answer(const Context& context, const auto& asked, const std::string& markdown) {
  return context.Transact([&](GithubRecords& records) {
    records.Put(asked, State::kClosed);
    records.Add(ReplyTo(asked, markdown));
  });
}

absl::Status PostReply(const Context& context, record::Reply reply);
absl::Status PostReaction(const Context& context, const record::Reaction& reaction);

}  // namespace bench::github
