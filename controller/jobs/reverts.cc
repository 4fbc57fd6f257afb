#include "controller/jobs/reverts.h"

#include "base/digest.h"
#include "base/text.h"

namespace bench {

absl::StatusOr<std::map<std::string, std::string>> FindReverts(const Git& git,
                                                               const std::string& range) {
  // Each entry starts with a NUL, which no message or quoted path has, and then the commit.
  const auto log =
      [&](std::vector<std::string> arguments) -> absl::StatusOr<std::vector<std::string>> {
    arguments.insert(arguments.begin(), {"log", "--first-parent", "--reverse", "--no-color",
                                         "--no-show-signature", range});
    ASSIGN_OR_RETURN(const std::string text, git.Run(arguments));
    return Split(text, '\0');
  };
  std::map<std::string, std::string> reverts;

  ASSIGN_OR_RETURN(const auto diffs, log({"--format=%x00%H", "--raw", "--no-abbrev", "--no-renames",
                                          "--diff-merges=first-parent"}));
  std::map<std::string, std::string>
      undone_by;  // From a diff's digest to the commit that it undoes.
  for (const std::string& entry : diffs) {
    const std::vector<std::string> lines = Split(entry, '\n');
    std::string forward;
    std::string backward;
    for (size_t i = 1; i < lines.size(); ++i) {
      // ":MODE MODE OLD NEW STATUS", a tab, and the path.
      const std::vector<std::string> words = Split(lines[i], ' ');
      const std::string path = lines[i].substr(lines[i].find('\t') + 1);
      if (words.size() < 5) continue;
      forward += words[2] + words[3] + path + "\n";
      backward += words[3] + words[2] + path + "\n";
    }
    if (forward == backward) continue;
    if (const auto undone = undone_by.extract(Sha256(forward))) reverts[undone.mapped()] = lines[0];
    undone_by[Sha256(backward)] = lines[0];
  }

  const std::string phrase = "This reverts commit ";
  ASSIGN_OR_RETURN(const auto messages,
                   log({"--format=%x00%H%n%B", "--fixed-strings", "--grep=" + phrase}));
  for (const std::string& entry : messages) {
    const std::string commit = entry.substr(0, entry.find('\n'));
    for (size_t at = 0; (at = entry.find(phrase, at)) != std::string::npos;)
      reverts.try_emplace(entry.substr(at += phrase.size(), commit.size()), commit);
  }
  return reverts;
}

}  // namespace bench
