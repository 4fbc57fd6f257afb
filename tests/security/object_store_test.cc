#include <gtest/gtest.h>

#include "security/object_store/access.h"
#include "tests/check.h"

namespace bench {
namespace {

std::string HostFor(const std::string& options) {
  const std::string usual = "table_root=s3://bench/tables\naccess_key_id=a\nsecret_access_key=b";
  return Must(StoreAccess::Read("s3", Must(StorageOptions::Parse({usual, options})))).origin.host;
}

TEST(StoreAccess, TheRegionGivesAmazonsEndpoint) {
  EXPECT_EQ(HostFor("AWS_REGION=eu-west-1"), "s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(HostFor("AWS_REGION=cn-north-1"), "s3.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(HostFor("region=us-east-1\nvirtual_hosted_style_request=true"),
            "bench.s3.us-east-1.amazonaws.com");
  EXPECT_EQ(HostFor("AWS_REGION=auto\nAWS_ENDPOINT_URL=http://127.0.0.1:9000"), "127.0.0.1");
}

}  // namespace
}  // namespace bench
