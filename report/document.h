// A report as blocks, so that text and Markdown always say the same.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bench {

// Marks a user's text within ours, so that no format takes it for markup. The marks are control
// characters, which the text itself then cannot hold.
std::string Literal(std::string_view text);
inline constexpr char kLiteralStart = '\x02';
inline constexpr char kLiteralEnd = '\x03';
// For a stored sentence, where a user's text stands in quotes (base/text.h): marks all from the
// first opening quote to the last closing one, since that text may hold quotes of its own.
std::string MarkQuoted(std::string_view sentence);
std::string WithoutMarks(std::string_view text);

struct Note {
  std::string text;
  std::string output;  // Lines of a program's output to show under it, if any.

  bool operator==(const Note&) const = default;
};

// The first line of a stored message is a sentence, and the rest is a program's output.
Note NoteFrom(const std::string& lead, const std::string& message);

struct Table {
  std::vector<std::string> header;
  std::string alignment;  // 'l' or 'r' for each column.
  std::vector<std::vector<std::string>> rows;
};

// Its parts come in this order. Those that are empty are left out.
struct Section {
  // For a format that shows some of them in a way of its own.
  enum class Topic { kOther, kAlert, kEstimates, kCauses, kExplanation, kProvenance };

  std::string title;
  std::string paragraph;
  Table table;
  std::vector<Note> notes;
  bool folded = false;  // Where the format can fold.
  Topic topic = Topic::kOther;
};

struct Document {
  std::string headline;
  std::vector<Section> sections;
};

std::string ToPlainText(const Document& document, size_t columns, bool shorten_names);
std::string ToMarkdown(const Document& document);
// As a block, which GitHub gives a button that copies it.
std::string CodeBlock(std::string_view text);
// One line, fit for a paragraph or a table cell.
std::string InlineMarkdown(std::string_view text);

}  // namespace bench
