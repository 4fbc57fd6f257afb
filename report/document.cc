#include "report/document.h"

#include <algorithm>

#include "base/text.h"

namespace bench {

std::string Literal(std::string_view text) {
  return text.empty() ? "" : kLiteralStart + PrintableLine(text) + kLiteralEnd;
}

std::string MarkQuoted(std::string_view sentence) {
  const size_t space = std::min(sentence.find(" '"), sentence.find("('"));
  if (space == std::string_view::npos) return PrintableLine(sentence);
  const size_t start = space + 1;
  const size_t end = sentence.rfind('\'') + 1;
  return PrintableLine(sentence.substr(0, start)) + Literal(sentence.substr(start, end - start)) +
         PrintableLine(sentence.substr(end));
}

std::string WithoutMarks(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](char c) { return c == kLiteralStart || c == kLiteralEnd; });
  return plain;
}

Note NoteFrom(const std::string& lead, const std::string& message) {
  const size_t end = std::min(message.find('\n'), message.size());
  return {lead + MarkQuoted(message.substr(0, end)), message.substr(end)};
}

}  // namespace bench
