#include "base/text.h"

#include <gtest/gtest.h>

#include "base/digest.h"

namespace bench {
namespace {

TEST(Printable, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\r\tb\n"), "a\\x1b[2J\\x0d\tb\n");
  EXPECT_EQ(PrintableLine(std::string("a\0\n", 3)), "a\\x00\\x0a");
  EXPECT_EQ(Printable("\xc2\x9b"), "\\x9b");
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), "\\u202e");
}

TEST(Printable, KeepsUtf8AndReplacesOtherBytes) {
  EXPECT_EQ(Printable("größe 表"), "größe 表");
  EXPECT_EQ(Printable("a\xffz"), "a\uFFFDz");
  EXPECT_EQ(Printable("cut in the middle of \xe8\xa1"), "cut in the middle of \uFFFD");
}

TEST(Shorten, CutsBetweenCharacters) {
  EXPECT_EQ(Shorten("äöüäöüäöü", 6), "äöü…öü");
  EXPECT_EQ(Shorten("äöüäöüäöü", 4, 0), "äöü…");
  EXPECT_EQ(Shorten("äöü", 3), "äöü");
}

TEST(IsMadeOf, TakesAsciiLettersDigitsAndTheOthers) {
  EXPECT_TRUE(IsMadeOf("aZ9-_", "_-"));
  for (const char* text : {"", "a.b", "a b", "é"}) EXPECT_FALSE(IsMadeOf(text, "_-")) << text;
  EXPECT_FALSE(IsMadeOf(std::string_view("a\0", 2), "_-"));
}

TEST(Suggestion, NamesTheNearest) {
  const std::vector<std::string> suites = {"all", "write", "merge_dml"};
  EXPECT_EQ(Suggestion("WRIET", suites), " Did you mean 'write'?");
  EXPECT_EQ(Suggestion("merge", suites), " Did you mean 'merge_dml'?");
  EXPECT_EQ(Suggestion("x", {}), "");
}

TEST(Digest, MatchesTheStandardAndKeepsPartsApart) {
  EXPECT_EQ(Sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_NE(ContentKey({"ab", "c"}), ContentKey({"a", "bc"}));
}

}  // namespace
}  // namespace bench
