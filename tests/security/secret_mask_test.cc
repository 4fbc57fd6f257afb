#include "security/sandbox/secret_mask.h"

#include <gtest/gtest.h>

namespace bench {
namespace {

TEST(SecretMask, HidesPasswordsAndTokensInUrls) {
  const SecretMask mask(
      Environment{{"proxy", "user:pass@word@proxy:3128"},
                  {"indexes", "https://token-1234@a.example/x https://u:abc@b.example/y@latest"}});
  std::string text = "user pass@word token-1234 abc b.example/y";
  mask.Apply(text);
  EXPECT_EQ(text, "user *** *** abc b.example/y");
}

}  // namespace
}  // namespace bench
