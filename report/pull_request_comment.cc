#include "report/pull_request_comment.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/job_commands.h"
#include "report/layout.h"
#include "report/phrases.h"
#include "report/queue_report.h"

namespace bench {
namespace {

constexpr size_t kLogLineLength = 240;

std::string Short(const std::string& commit) { return Literal(commit.substr(0, 12)); }

std::string QueuedHeadline(const v1::JobStatus& status) {
  std::string text = fmt::format("Job {} is queued", status.job());
  if (status.has_place()) text += fmt::format(", in place {}", status.place());
  if (!status.obstacle().empty())
    return text + "; it can't start, because " + Literal(Shorten(status.obstacle(), 300)) + ".";
  text += ". Expected start: " + ExpectedStart(status);
  return text + (status.has_seconds_to_start() ? " (" + status.expected_start() + ")." : ".");
}

void AddOtherJobs(const CommentFacts& facts, std::vector<Section>& sections) {
  Section earlier{.title = "Earlier jobs of this pull request", .folded = true};
  for (const CommentFacts::OtherJob& other : facts.others) {
    const std::string line = fmt::format("[Job {}]({}), {} at {}: {}", other.job, other.page,
                                         Literal(other.suite), Short(other.commit), other.headline);
    if (other.is_of_same_command) {
      sections.insert(
          sections.begin(),
          {.paragraph =
               "The change touches the Python package, so there is a second job. " + line});
    } else {
      earlier.notes.push_back({line});
    }
  }
  if (!earlier.notes.empty()) sections.push_back(std::move(earlier));
}

// What a commenter can do, who has no `benchctl` for this controller.
std::string HowToComplete(const CommentFacts& facts) {
  const v1::Report& report = facts.report;
  std::string text = fmt::format("To measure again, comment {}.", Literal(facts.line_to_repeat));
  const auto is_stuck = [](const v1::CaseReport& one) { return IsOpen(one) && !CanGoOn(one); };
  if (std::ranges::any_of(report.cases(), is_stuck))
    text += " A case that fails or can't be compared stays open until that is mended.";
  if (report.state() == v1::SUCCEEDED && std::ranges::any_of(report.cases(), CanGoOn)) {
    text +=
        fmt::format(" If cases stay short of pairs, ask an operator to raise the bot's {} or {}.",
                    Literal("budget"), Literal("max_pairs"));
  }
  if (Headline(report).find("benchctl continue") != std::string::npos) {
    text += fmt::format(" Only an operator can run {}, and it does not change the check.",
                        Literal("benchctl continue"));
  }
  return text;
}

Section LogEnd(const CommentFacts& facts) {
  Note note{"Its last lines:"};
  for (const std::string& line : facts.log_end) note.output += Shorten(line, kLogLineLength) + "\n";
  return {.title = "The end of the log", .notes = {note}, .folded = true};
}

Document Arrange(const CommentFacts& facts, size_t shown) {
  Document document = LayOut(facts.report, {}, shown);
  std::vector<Section>& sections = document.sections;
  if (facts.report.state() == v1::QUEUED) document.headline = QueuedHeadline(facts.status);
  if (!facts.headline.empty()) document.headline = facts.headline;
  if (facts.outcome == Outcome::kIncomplete && !facts.line_to_repeat.empty())
    sections.insert(sections.begin(), {.paragraph = HowToComplete(facts)});
  if (facts.is_narrow && facts.outcome == Outcome::kClear) {
    sections.insert(sections.begin(),
                    {.paragraph = fmt::format("Only a plain {} can pass the check {}.",
                                              Literal("run benchmark"), Literal("delta-bench"))});
  }
  if (!facts.newer_head.empty()) {
    sections.insert(
        sections.begin(),
        {.paragraph = fmt::format(
             "**This is outdated.** It is about {}, and the pull request's head is now {}.",
             Short(facts.report.spec().candidate().commit()), Short(facts.newer_head))});
  }
  if (!facts.log_end.empty()) sections.push_back(LogEnd(facts));
  AddOtherJobs(facts, sections);
  return document;
}

}  // namespace

std::string RenderComment(const CommentFacts& facts) {
  const v1::Report& report = facts.report;
  const std::string footer =
      fmt::format("\n[Job {}]({}) has all the details. To reproduce it:\n\n{}\n{}", report.job(),
                  facts.page, CodeBlock(CommandToRepeat(report.spec())), facts.ending);
  std::string text = FitComment(report.cases_size(), [&](size_t shown) {
    return ToMarkdown(Arrange(facts, shown)) + footer;
  });
  if (text.size() <= kMaxCommentBytes) return text;
  Document least = Arrange(facts, 0);
  least.sections.resize(facts.newer_head.empty() ? 0 : 1);
  least.sections.push_back({.paragraph = "The rest is too long for a comment."});
  return ToMarkdown(least) + footer;
}

}  // namespace bench
