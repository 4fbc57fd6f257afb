#include <gtest/gtest.h>

#include "security/pki/authority.h"
#include "tests/check.h"

namespace bench {
namespace {

constexpr absl::Time kStart = absl::FromUnixSeconds(1'800'000'000);
constexpr absl::Duration kLifetime = absl::Hours(100);

class PkiTest : public testing::Test {
 protected:
  Authority Create(const char* name) {
    return Must(Authority::Create(folder_.path() / name, {"::1"}, kLifetime, kStart));
  }

  static KeyPair Enrol(const Authority& authority, const std::string& name) {
    KeyPair made;
    Must(authority.Enrol({Role::kRunner, name, kStart}, kLifetime, [&](const KeyPair& pair) {
      made = pair;
      return absl::OkStatus();
    }));
    return made;
  }

 private:
  TemporaryFolder folder_ = Must(TemporaryFolder::Create(testing::TempDir()));
};

TEST_F(PkiTest, RenewalKeepsTheNameTheKeyAndTheLengthOfLife) {
  const Authority authority = Create("ca");
  KeyPair pair = Enrol(authority, "r-1");
  const Certificate first = Must(Certificate::Parse(pair.certificate));
  EXPECT_FALSE(first.IsDueForRenewal(kStart + absl::Hours(49)));
  EXPECT_TRUE(first.IsDueForRenewal(kStart + absl::Hours(50)));

  pair.certificate = Must(authority.Renew(pair.certificate, kStart + absl::Hours(60)));
  const Certificate second = Must(Certificate::Parse(pair.certificate));
  EXPECT_TRUE(CheckKeyPair(pair, authority.certificate()).ok());
  EXPECT_EQ(second.expires, kStart + absl::Hours(160));
  EXPECT_EQ(second.identity.name, "r-1");
  EXPECT_EQ(second.identity.role, Role::kRunner);
  EXPECT_EQ(second.identity.enrolled, kStart);  // So a revocation covers it.
}

TEST_F(PkiTest, FilesThatDoNotBelongTogetherAreRefused) {
  const Authority authority = Create("ca");
  const KeyPair one = Enrol(authority, "one");
  EXPECT_FALSE(
      CheckKeyPair({one.certificate, Enrol(authority, "two").key}, authority.certificate()).ok());
  EXPECT_FALSE(CheckKeyPair(one, Create("other").certificate()).ok());
  EXPECT_FALSE(
      CheckKeyPair({one.certificate.substr(0, 200), one.key}, authority.certificate()).ok());
}

TEST_F(PkiTest, ANameCannotLeaveItsFolder) {
  for (const char* name : {"", "../x", ".", "a/b", "a b", "-a", "ü"})
    EXPECT_FALSE(Authority::CheckName(name).ok()) << name;
  EXPECT_TRUE(Authority::CheckName("Runner_1.eu-west").ok());
}

}  // namespace
}  // namespace bench
