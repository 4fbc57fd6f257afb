#pragma once

#include <gtest/gtest.h>
#include <libpq-fe.h>

#include "base/files.h"
#include "base/folders.h"
#include "controller/store/store.h"
#include "tests/check.h"

namespace bench {

// Gives each test an empty database of the kind that its parameter names. Both are real.
class DatabaseTest : public testing::TestWithParam<std::string> {
 protected:
  DatabaseTest() {
    if (GetParam() == "sqlite") {
      Must(MakeFolders(folder_.path() / "it's a \"db\""));
      location_ = folder_.path() / "it's a \"db\"" / "bench.db";
      return;
    }
    location_ = Variable("SCRATCH_POSTGRESQL");
    if (location_.empty())
      throw std::runtime_error("run this through tests/run, which starts PostgreSQL");
    const std::unique_ptr<PGconn, decltype(&PQfinish)> admin(PQconnectdb(location_.c_str()),
                                                             PQfinish);
    PQclear(PQexec(
        admin.get(),
        "SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public"));
  }

  const std::string& location() const { return location_; }
  std::unique_ptr<Store> Open() { return Must(Store::Open(location_)); }

 private:
  TemporaryFolder folder_ = Must(TemporaryFolder::Create(testing::TempDir()));
  std::string location_;
};

#define ON_BOTH_DATABASES(suite)                                             \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("sqlite", "postgresql"), \
                           [](const auto& kind) { return kind.param; })

}  // namespace bench
