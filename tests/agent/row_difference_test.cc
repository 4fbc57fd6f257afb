#include "agent/measure/row_difference.h"

#include <gmock/gmock.h>

#include "tests/check.h"

namespace bench {
namespace {

using testing::ElementsAre;

absl::StatusOr<v1::RowDifference> CompareTexts(const std::string& base,
                                               const std::string& candidate) {
  const TemporaryFolder folder = Must(TemporaryFolder::Create(fs::temp_directory_path()));
  Must(WriteFile(folder.path() / "base", base));
  Must(WriteFile(folder.path() / "candidate", candidate));
  return CompareRows(folder.path() / "base", folder.path() / "candidate", {});
}

bool AreEqualCells(const std::string& one, const std::string& other) {
  return IsEmpty(Must(CompareTexts("[\"x\"]\n[" + one + "]", "[\"x\"]\n[" + other + "]")));
}

TEST(CompareRows, NamesTheRowsAndColumnsThatDiffer) {
  const v1::RowDifference difference = Must(
      CompareTexts("[\"id\", \"n\"]\n[1, 5]\n[2, \"a\\u001b\"]\n[1, 5]\n\"version=1\"\n",
                   "\xEF\xBB\xBF[\"id\",\"n\"]\r\n\r\n[2,7]\r\n[1,5]\r\n\"version=1\"\r\n[1,5]"));
  EXPECT_EQ(std::pair(difference.base_rows(), difference.candidate_rows()), std::pair(3L, 3L));
  EXPECT_THAT(difference.columns(), ElementsAre("n"));
  EXPECT_THAT(difference.only_base(), ElementsAre(R"(id=2, n="a\u001b")"));
  EXPECT_THAT(difference.only_candidate(), ElementsAre("id=2, n=7"));
}

TEST(CompareRows, ARepeatedRowAndARenamedColumnCount) {
  EXPECT_EQ(Must(CompareTexts("[\"a\"]\n[1]\n[1]", "[\"a\"]\n[1]")).only_base_count(), 1);
  EXPECT_THAT(Must(CompareTexts("[\"a\"]\n[1]", "[\"b\"]\n[1]")).columns(), ElementsAre("a", "b"));
}

TEST(CompareRows, OnlyFloatsHaveATolerance) {
  EXPECT_TRUE(AreEqualCells("0.30000000000000004", "0.3"));
  EXPECT_TRUE(AreEqualCells("1.2345649999999999", "1.2345650000000002"));
  EXPECT_TRUE(AreEqualCells("{\"a\": [2.0]}", "{\"a\": [2]}"));
  EXPECT_FALSE(AreEqualCells("1.0", "1.00000001"));
  EXPECT_FALSE(AreEqualCells("1e-30", "2e-30"));
  EXPECT_FALSE(AreEqualCells("9007199254740993", "9007199254740992"));
  EXPECT_FALSE(AreEqualCells("\"1234567890.12\"", "\"1234567890.49\""));
}

TEST(CompareRows, ManyRowsAreCountedAndFewAreShown) {
  std::string base = "[\"x\", \"id\"]\n";
  std::string wobbly = base;
  std::string shifted = base;
  for (int id = 0; id < 3000; ++id) {
    base += fmt::format("[0.1, {}]\n", id);
    wobbly += fmt::format("[{}, {}]\n", 0.1 + (id % 3 - 1) * 1e-16, 2999 - id);
    shifted += fmt::format("[0.1, {}]\n", id + 1000);
  }
  EXPECT_TRUE(IsEmpty(Must(CompareTexts(base, wobbly))));
  const v1::RowDifference difference = Must(CompareTexts(base, shifted));
  EXPECT_EQ(std::pair(difference.only_base_count(), difference.only_base_size()),
            std::pair(1000L, 20));
}

TEST(CompareRows, AFileInAnotherFormatIsBadInput) {
  for (const std::string& text : {std::string("[]\n{}"), std::string("[]\n[1"),
                                  "[]\n[\"" + std::string(70000, 'x') + "\"]"}) {
    EXPECT_THAT(Message(CompareTexts("[]", text).status()), testing::HasSubstr("line 2 is"));
  }
}

}  // namespace
}  // namespace bench
