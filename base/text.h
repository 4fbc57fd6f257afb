// Text that came from a user or from code under test.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

// Valid UTF-8 that cannot steer a terminal: control characters other than newline and tab, and
// those that reorder text, are spelled out, as in `\x1b`.
std::string Printable(std::string_view bytes);
// The same, with newline and tab spelled out too.
std::string PrintableLine(std::string_view bytes);

// Counts code points. The text must be valid UTF-8.
size_t Length(std::string_view text);
// At most `length` code points, with an ellipsis where the rest was cut out: before the last
// `tail` of them, by default a third.
std::string Shorten(std::string_view text, size_t length, std::optional<size_t> tail = {});
// A user's word for a message: printable, short and in quotes.
std::string Quote(std::string_view bytes, size_t length = 200);

// The text as one word of a shell command.
std::string ShellWord(const std::string& text);

// Not empty, and only ASCII letters, digits and `others`.
bool IsMadeOf(std::string_view text, std::string_view others);
std::string_view WithoutByteOrderMark(std::string_view text);
std::string_view Trim(std::string_view text);
std::string Lowercase(std::string_view text);
// Leaves out empty parts.
std::vector<std::string> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
// "1 case", "2 cases".
std::string Count(size_t number, std::string_view noun);

// How many bytes must be added, dropped or replaced to turn one into the other.
size_t EditDistance(std::string_view a, std::string_view b);
// " Did you mean 'x'?" for the nearest of `known`, or nothing if none is near.
std::string Suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace bench
