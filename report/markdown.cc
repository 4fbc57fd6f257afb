#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/document.h"

namespace bench {
namespace {

// More backticks than any run of them in `text`.
std::string FenceFor(std::string_view text, size_t least) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

// Within code, GitHub makes no mention, link, emoji or HTML. Only a table's pipe still counts.
std::string CodeSpan(std::string_view text) {
  std::string code;
  for (const char c : text) {
    if (c == '|') code += code.ends_with('\\') ? " \\" : "\\";
    code += c;
  }
  const std::string fence = FenceFor(code, 1);
  const char* padding = fence.size() > 1 ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence, padding, code);
}

std::string Row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += " " + InlineMarkdown(cell) + " |";
  return row + "\n";
}

std::string TableMarkdown(const Table& table) {
  std::string text = Row(table.header) + "|";
  for (const char alignment : table.alignment) text += alignment == 'r' ? " ---: |" : " --- |";
  text += "\n";
  for (const auto& row : table.rows) text += Row(row);
  return text;
}

std::string NoteMarkdown(const Note& note) {
  std::string text = "- " + InlineMarkdown(note.text) + "\n";
  if (note.output.empty()) return text;
  const std::string fence = FenceFor(note.output, 3);
  text += "  " + fence + "text\n";
  for (const std::string& line : Split(Printable(note.output), '\n')) text += "  " + line + "\n";
  return text + "  " + fence + "\n";
}

}  // namespace

std::string CodeBlock(std::string_view text) {
  return fmt::format("{0}text\n{1}\n{0}\n", FenceFor(text, 3), Printable(text));
}

std::string InlineMarkdown(std::string_view text) {
  std::string markdown;
  for (size_t start = 0; (start = text.find(kLiteralStart)) != std::string_view::npos;) {
    const size_t end = text.find(kLiteralEnd, start);
    markdown += text.substr(0, start);
    markdown += CodeSpan(text.substr(start + 1, end - start - 1));
    text.remove_prefix(end + 1);
  }
  return markdown += text;
}

std::string ToMarkdown(const Document& document) {
  std::string text = "**" + InlineMarkdown(document.headline) + "**\n";
  for (const Section& section : document.sections) {
    if (section.folded) {
      text += "\n<details><summary>" + section.title + "</summary>\n";
    } else if (!section.title.empty()) {
      text += "\n### " + section.title + "\n";
    }
    if (!section.paragraph.empty()) text += "\n" + InlineMarkdown(section.paragraph) + "\n";
    if (!section.table.rows.empty()) text += "\n" + TableMarkdown(section.table);
    if (!section.notes.empty()) text += "\n";
    for (const Note& note : section.notes) text += NoteMarkdown(note);
    if (section.folded) text += "\n</details>\n";
  }
  return text;
}

}  // namespace bench
