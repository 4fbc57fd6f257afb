#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "report/document.h"

namespace bench {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kNarrowestNames = 8;
// In a file or a pipe. A longer name juts out, so that it does not pad every row.
constexpr size_t kWidestNames = 120;

class TextWriter {
 public:
  TextWriter(size_t columns, bool shorten_names)
      : columns_(columns), shorten_names_(shorten_names) {}
  std::string Finish() && { return std::move(text_); }

  void Line(std::string_view line) {
    text_ += line.substr(0, line.find_last_not_of(' ') + 1);
    text_ += '\n';
  }

  void Wrap(std::string_view marked, const std::string& bullet = "") {
    std::string line = bullet;
    bool has_word = false;
    for (const std::string& word : Words(marked, columns_ - bullet.size())) {
      if (has_word && Length(line) + 1 + Length(word) > columns_) {
        Line(std::exchange(line, std::string(bullet.size(), ' ')));
        has_word = false;
      }
      line += (std::exchange(has_word, true) ? " " : "") + word;
    }
    Line(line);
  }

  // On a terminal, a first cell too long for its column gets a line of its own, so that the numbers
  // line up. In a file or a pipe, a row is always one line.
  void Write(const Table& table) {
    std::vector<std::vector<std::string>> rows = table.rows;
    if (!table.header[0].empty()) rows.insert(rows.begin(), table.header);
    std::vector<size_t> widths(table.header.size(), 0);
    for (auto& row : rows) {
      for (std::string& cell : row) cell = WithoutMarks(cell);
      for (size_t i = 1; i < row.size(); ++i) widths[i] = std::max(widths[i], Length(row[i]));
    }
    const size_t rest = std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1));
    const size_t room =
        shorten_names_ ? std::max(columns_, rest + kNarrowestNames + 1) - rest : kWidestNames;
    for (const auto& row : rows) {
      if (Length(row[0]) <= room) widths[0] = std::max(widths[0], Length(row[0]));
    }

    for (auto& row : rows) {
      if (shorten_names_ && Length(row[0]) > widths[0])
        Line(Fit(std::exchange(row[0], ""), columns_));
      std::string line;
      for (size_t i = 0; i < row.size(); ++i) {
        const std::string padding(std::max(widths[i], Length(row[i])) - Length(row[i]), ' ');
        line += table.alignment[i] == 'r' ? padding + row[i] : row[i] + padding;
        line.append(kGap, ' ');
      }
      Line(line);
    }
  }

  void Write(const Note& note) {
    Wrap(note.text, "- ");
    for (const std::string& line : Split(Printable(note.output), '\n')) Line("    " + line);
  }

 private:
  std::string Fit(const std::string& word, size_t room) const {
    return shorten_names_ ? Shorten(word, room) : word;
  }

  // A command is one word, of any length, so that it can be pasted. It ends where its literal does.
  std::vector<std::string> Words(std::string_view marked, size_t room) const {
    std::vector<std::string> words;
    bool is_in_literal = false;
    bool is_in_command = false;
    for (const std::string& part : Split(marked, ' ')) {
      const std::string word = WithoutMarks(part);
      if (is_in_command) {
        words.back() += " " + word;
      } else {
        words.push_back(Fit(word, room));
      }
      if (const size_t mark = part.find_last_of(std::string{kLiteralStart, kLiteralEnd});
          mark != part.npos)
        is_in_literal = part[mark] == kLiteralStart;
      is_in_command = is_in_literal && (is_in_command || word == "benchctl");
    }
    return words;
  }

  size_t columns_;
  bool shorten_names_;
  std::string text_;
};

}  // namespace

std::string ToPlainText(const Document& document, size_t columns, bool shorten_names) {
  TextWriter writer(columns, shorten_names);
  writer.Wrap(document.headline);
  for (const Section& section : document.sections) {
    writer.Line("");
    if (!section.title.empty()) writer.Line(section.title);
    if (!section.paragraph.empty()) writer.Wrap(section.paragraph);
    if (!section.table.rows.empty()) writer.Write(section.table);
    for (const Note& note : section.notes) writer.Write(note);
  }
  return std::move(writer).Finish();
}

}  // namespace bench
