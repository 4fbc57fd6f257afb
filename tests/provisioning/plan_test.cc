#include "provisioning/plan.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

bool NeedsApproval(const std::string& actions) {
  return Must(
             Plan::Parse(
                 R"({"format_version": "1.2", "resource_changes": [{"address": "a", "change": {"actions": )" +
                 actions + "}}]}"))
      .IsDestructive();
}

TEST(Plan, OnlyActionsKnownToBeHarmlessPass) {
  for (const char* actions : {R"(["no-op"])", R"(["read"])", R"(["create"])", R"(["update"])"})
    EXPECT_FALSE(NeedsApproval(actions)) << actions;
  for (const char* actions :
       {R"(["delete"])", R"(["forget"])", R"(["delete", "create"])", R"(["create", "delete"])",
        R"(["create", "forget"])", R"(["create", "update"])", R"(["shred"])", R"("create")", "[]",
        "null"}) {
    EXPECT_TRUE(NeedsApproval(actions)) << actions;
  }
  EXPECT_FALSE(Must(Plan::Parse(R"({"format_version": "1.2"})")).IsDestructive());
  EXPECT_TRUE(Must(Plan::Parse(R"({"format_version": "1.2", "action_invocations": [{}]})"))
                  .IsDestructive());
}

TEST(Plan, OneThatCannotBeReadIsRefused) {
  for (const char* text :
       {"", "{}", R"({"format_version": "2.0"})", R"({"format_version": "1.2", "errored": true})"})
    EXPECT_FALSE(Plan::Parse(text).ok()) << text;
}

}  // namespace
}  // namespace bench
