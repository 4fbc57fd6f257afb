#include "controller/github/command.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include <algorithm>

#include "base/text.h"
#include "report/document.h"

namespace bench::github {
namespace {

constexpr size_t kMaxLineLength = 1000;
// A misspelt line with more words than this is a sentence.
constexpr size_t kMostWordsOfNearMiss = 5;
constexpr size_t kMostSuitesInUsage = 50;

bool IsLikeVerb(const std::string& word) {
  // One other letter makes another word of a short one, as in "ran" and "slow".
  return std::ranges::any_of(
             std::initializer_list<std::string_view>{"run", "runn", "rerun", "start", "show",
                                                     "stop", "cancel"},
             [&](std::string_view verb) {
               return std::ranges::is_permutation(word, verb) && word[0] == verb[0];
             }) ||
         EditDistance(word, "cancel") == 1;
}

bool IsLikeNoun(const std::string& word) {
  return word == "bench" || EditDistance(word, "benchmark") <= 2;
}

bool IsLikeCommit(const std::string& word) {
  return word.size() >= 7 && word.size() <= 40 && std::ranges::all_of(word, absl::ascii_isxdigit);
}

absl::Status SetOnce(std::string& field, const char* name, const std::string& value) {
  if (value.empty()) return BadInput("the {} is missing after the equals sign.", name);
  if (!field.empty())
    return BadInput("the {} is given twice, as {} and {}.", name, Quote(field), Quote(value));
  field = value;
  return absl::OkStatus();
}

absl::Status AddArgument(const std::string& word, const std::vector<std::string>& suites,
                         Command& command) {
  const std::string lower = Lowercase(word);
  if (lower.starts_with("scale=")) return SetOnce(command.scale, "scale", lower.substr(6));
  if (lower.starts_with("latency=")) {
    RETURN_IF_ERROR(SetOnce(command.latency, "latency", lower.substr(8)));
    absl::Duration latency;
    if (!absl::ParseDuration(command.latency, &latency) || latency <= absl::ZeroDuration() ||
        latency > absl::Seconds(10))
      return BadInput("the latency must be up to 10s, with a unit, as in latency=30ms.");
    command.latency_seconds = absl::ToDoubleSeconds(latency);
    return absl::OkStatus();
  }
  if (lower.starts_with("case="))
    return SetOnce(command.cases.emplace_back(), "case", word.substr(5));
  if (word.find('=') != std::string::npos || word.starts_with('-'))
    return BadInput("unknown option {}.", Quote(word));
  const bool is_suite = std::ranges::any_of(
      suites, [&](const std::string& suite) { return Lowercase(suite) == lower; });
  if (!is_suite && IsLikeCommit(lower)) return SetOnce(command.commit, "commit", lower);
  return SetOnce(command.suite, "suite", lower);
}

}  // namespace

std::string FirstLine(std::string_view comment) {
  // Pasted text brings byte order marks, and spaces that don't break or have no width.
  const std::string plain =
      absl::StrReplaceAll({comment.data(), comment.size()},
                          {{"\uFEFF", ""}, {"\u200B", ""}, {"\u00A0", " "}, {"\t", " "}});
  const std::string_view text = Trim(plain);
  return Shorten(PrintableLine(Trim(text.substr(0, text.find_first_of("\r\n")))),
                 kMaxLineLength + 1, 0);
}

bool IsMeantForUs(const std::string& line) {
  const std::string lower = Lowercase(line);
  const std::vector<std::string> exact = Split(lower, ' ');
  if (exact.size() >= 2 && exact[1] == "benchmark" &&
      (exact[0] == "run" || exact[0] == "show" || exact[0] == "cancel"))
    return true;
  if (exact.empty() || exact.size() > kMostWordsOfNearMiss || lower.starts_with("- ") ||
      lower.starts_with("* "))
    return false;
  std::vector<std::string> words = absl::StrSplit(
      absl::StrReplaceAll(
          lower, {{"re-run", "rerun"}, {"bench mark", "benchmark"}, {"runbench", "run bench"}}),
      absl::ByAnyChar(" /`*_-.,:!"), absl::SkipEmpty());
  if (words.size() < 2) return false;
  const bool is_swapped = words.size() == 2 && IsLikeNoun(words[0]) && IsLikeVerb(words[1]);
  return is_swapped || (IsLikeVerb(words[0]) && IsLikeNoun(words[1])) ||
         (words.size() == 2 && words[0] == "show" && words[1] == "queue");
}

absl::StatusOr<Command> Command::Parse(const std::string& line,
                                       const std::vector<std::string>& suites) {
  if (Length(line) > kMaxLineLength)
    return BadInput("the line exceeds the limit of {} characters.", kMaxLineLength);
  const std::vector<std::string> words = Split(line, ' ');
  const std::string spaced = Lowercase(Join(words, " ")) + " ";
  if (spaced == "show benchmark queue ") return Command{Verb::kShowQueue};
  if (spaced == "cancel benchmark ") return Command{Verb::kCancel};
  if (!spaced.starts_with("run benchmark "))
    return BadInput("there is no command {}.", Quote(line));
  Command command;
  for (size_t i = 2; i < words.size(); ++i) RETURN_IF_ERROR(AddArgument(words[i], suites, command));
  return command;
}

std::string Command::LineFor(const std::string& other_commit) const {
  std::string line = "run benchmark " + (suite.empty() ? "" : suite + " ") + other_commit;
  if (!scale.empty()) line += " scale=" + scale;
  if (!latency.empty()) line += " latency=" + latency;
  for (const std::string& glob : cases) line += " case=" + glob;
  return line;
}

std::string Usage(const std::vector<std::string>& suites) {
  std::string text =
      "Usage, on the first line of a new comment:\n\n" +
      CodeBlock(
          "run benchmark [SUITE] [COMMIT] [scale=SCALE] [case=GLOB] [latency=TIME]\nshow benchmark "
          "queue\ncancel benchmark");
  if (suites.empty()) return text;
  std::vector<std::string> names = {Literal("all")};
  for (size_t i = 0; i < std::min(suites.size(), kMostSuitesInUsage); ++i)
    names.push_back(Literal(Shorten(suites[i], 100)));
  return text + "\n" + InlineMarkdown("The suites are " + Join(names, ", ") + ".") + "\n";
}

}  // namespace bench::github
