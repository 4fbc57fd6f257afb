#include "agent/store/write_guard.h"

#include <gtest/gtest.h>

namespace bench {
namespace {

bool MayPost(const std::string& query, const std::string& body) {
  return WriteGuard{"/bucket", "own/"}.Allows("POST", "/bucket?" + query, body);
}

bool MayAlsoDelete(const std::string& object) {
  return MayPost("delete", "<Delete><Object><Key>own/a</Key></Object><Object>" + object +
                               "</Object></Delete>");
}

TEST(WriteGuard, ReadsKeysAsTheStoreWould) {
  for (const char* ours :
       {"<Key>own/a&amp;b</Key>", "<Key><![CDATA[own/b]]></Key>", "<Key>own&#47;b</Key>"})
    EXPECT_TRUE(MayAlsoDelete(ours)) << ours;
  for (const char* theirs :
       {"<Key>other</Key>", "<Key >other</Key>", "<Key a='b'>other</Key>",
        "<s:Key xmlns:s='x'>other</s:Key>", "<Key/>", "<Key>own/&#46;&#46;/other</Key>",
        "<Key>own/<!-- -->../other</Key>", "<Key>own/<![CDATA[../other]]></Key>", "<Key>own/a"}) {
    EXPECT_FALSE(MayAlsoDelete(theirs)) << theirs;
  }
  EXPECT_FALSE(MayPost("delete", "<!DOCTYPE a [<!ENTITY up '..'>]><Key>own/&up;/other</Key>"));
  EXPECT_FALSE(MayPost("delete", "<!-- <Key>own/a</Key> --><Delete/>"));
}

TEST(WriteGuard, ReadsEveryRequestOfABatch) {
  const std::string ours = "--b\r\nContent-ID: 0\r\n\r\nDELETE /bucket/own/a HTTP/1.1\r\n\r\n";
  EXPECT_TRUE(MayPost("restype=container&comp=batch", ours + "--b--\r\n"));
  for (const char* theirs : {"DELETE /bucket/other HTTP/1.1", "delete /bucket/other HTTP/1.1",
                             "PUT /bucket/other?comp=tier HTTP/1.1"})
    EXPECT_FALSE(MayPost("comp=batch", ours + "--b\r\n\r\n" + theirs)) << theirs;
  EXPECT_FALSE(MayPost("delete&comp=batch", ours));
}

TEST(WriteGuard, AJobThatOnlyReadsMayWriteNowhere) {
  const WriteGuard guard{"/bucket", "job/", /*is_read_only=*/true};
  EXPECT_TRUE(guard.Allows("GET", "/bucket/sales/part", ""));
  EXPECT_FALSE(guard.Allows("PUT", "/bucket/job/part", ""));
}

}  // namespace
}  // namespace bench
