#include "security/sandbox/secret_mask.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace bench {
namespace {

std::string Masked(const std::string& secret, const std::string& text) {
  SecretMask mask;
  mask.Add(secret);
  return mask.Applied(text);
}

TEST(SecretMask, HidesPasswordsAndTokensInUrls) {
  SecretMask mask;
  mask.AddLoginsOf(
      {{"proxy", "user:pass@word@proxy:3128"},
       {"indexes", "https://token-1234@a.example/x https://u:abc@b.example/y@latest"}});
  EXPECT_EQ(mask.Applied("user pass@word token-1234 abc b.example/y"),
            "user *** *** abc b.example/y");
}

TEST(SecretMask, HidesThePartsThatProgramsQuoteAlone) {
  for (const auto& [secret, part] : std::vector<std::pair<std::string, std::string>>{
           {"first line\r\n  second line\nthird line\n", "second line"},
           {"postgres://me:p%40ss%2Fword@db/x", "p@ss/word"},
           {"postgres://me:pa/ss@word@db/x", "pa/ss@word"},
           {"me:hunter-2@tcp(db:3306)/x", "hunter-2"},
           {"Server=db;Pwd={open sesame};", "open sesame"},
           {"host=db password='hunter-2' port=1", "hunter-2"},
           {"https://a.example/x?sv=1&sig=abc%2Bdef%3D", "abc+def="},
           {R"({"a": {"key": "line one\nline two"}})", "line two"},
           {"Bearer abcdefgh", "abcdefgh"}}) {
    EXPECT_EQ(Masked(secret, "got <" + part + "> here"), "got <***> here") << secret;
  }
}

TEST(SecretMask, SeesThroughEscapes) {
  for (const std::string quoted :
       {R"(a\'b"c\\d\té 😀)", R"(a'b\"c\\d\t\u00e9 \ud83d\ude00)", R"(a\'b"c\\d\t\xe9 \U0001f600)",
        R"(a\'b"c\\d\t\xc3\xa9 \xf0\x9f\x98\x80)", R"(a'b\"c\\d\t\u{e9} \u{1f600})",
        R"(a\\'b\"c\\\\d\\t\u00e9 \ud83d\ude00)", "a%27b%22c%5Cd%09%C3%A9%20%F0%9F%98%80",
        "a'b%22c%5cd%09%c3%a9+%f0%9f%98%80", "a'\"'\"'b\"c\\d\té 😀"}) {
    EXPECT_EQ(Masked("a'b\"c\\d\té 😀", "got <" + quoted + "> here"), "got <***> here") << quoted;
  }
}

TEST(SecretMask, HidesWhatIsLeftOfOneThatWasCutShort) {
  const std::string secret = "abcdefghijklmnopqrstuvwxyz0123456789";
  EXPECT_EQ(Masked(secret, "got " + Quote(secret, 24) + "."), "got '***…***'.");
  EXPECT_EQ(Masked(secret, "assert 'abcdefghijkl...0123456789' == 1"), "assert '***...***' == 1");
  EXPECT_EQ(Masked(secret, "a line ends in abcdefgh"), "a line ends in ***");
  EXPECT_EQ(Masked(secret, "23456789 starts the next"), "*** starts the next");
}

TEST(SecretMask, LeavesOtherTextAsItIs) {
  for (const std::string text : {"/usr/lib/other.so is 100% fine", "\\", "\\u{", "\\u12", "%4",
                                 "\\x", "\\ud83d", "\\U99999999", "\\u{}", ""}) {
    EXPECT_EQ(Masked("/usr/lib/mine.so", text), text);
  }
  EXPECT_EQ(Masked("4", "4 threads"), "4 threads");
}

TEST(SecretMask, SparesACasesName) {
  SecretMask mask;
  mask.Add("region");
  mask.Spare("by_region");
  EXPECT_EQ(mask.Applied("by_region got the key region"), "by_region got the key ***");
}

}  // namespace
}  // namespace bench
