#include "controller/github/replies.h"

#include "analysis/selection.h"
#include "base/log.h"
#include "report/document.h"

namespace bench::github {

std::vector<std::string> SuitesOf(const Profile& profile) {
  const auto& catalog = profile.description.catalog();
  std::set<std::string> suites = SuitesAndSets(std::vector(catalog.begin(), catalog.end()));
  // Without a catalog, the other suites are unknown, and a list would seem to be all.
  if (!suites.empty())
    suites.insert(profile.description.benchmarks().begin(), profile.description.benchmarks().end());
  return {suites.begin(), suites.end()};
}

std::string Explain(const std::string& lead, const absl::Status& error) {
  constexpr size_t kMaxLength = 2000;
  return fmt::format("**{}**\n\n{}", lead,
                     CodeBlock(Shorten(Printable(Message(error)), kMaxLength)));
}

absl::Status PostReply(const Context& context, record::Reply reply) {
  const std::string marker = fmt::format("<!-- delta-bench reply {} -->", reply.id());
  int64_t posted = 0;
  if (reply.attempted()) {
    ASSIGN_OR_RETURN(posted,
                     context.repository.FindOwnComment(reply.pull(), marker, /*is_unique=*/true));
  } else {
    reply.set_attempted(true);
    RETURN_IF_ERROR(context.Save(reply, State::kOpen));
  }
  if (posted == 0)
    RETURN_IF_ERROR(
        context.repository.PostComment(reply.pull(), reply.body() + "\n" + marker).status());
  return context.Save(reply, State::kClosed);
}

absl::Status PostReaction(const Context& context, const record::Reaction& reaction) {
  absl::Status posted = context.repository.React(reaction.id());
  if (absl::IsUnavailable(posted) || absl::IsCancelled(posted)) return posted;
  // The comment may have been deleted.
  if (!posted.ok())
    Log("pull request {}: no reaction to comment {}: {}", reaction.pull(), reaction.id(),
        Message(posted));
  return context.Save(reaction, State::kClosed);
}

}  // namespace bench::github
