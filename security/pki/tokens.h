#pragma once

#include <absl/time/time.h>

#include <optional>

#include "base/files.h"
#include "proto/services.pb.h"

namespace bench {

// The tokens of an installation's HTTP routes, as digests, with one file for each. They lie beside
// the CA and not in the database, so `init` can make one, a restored database brings none back, and
// the pages can say that the database is failing.
class Tokens {
 public:
  static constexpr size_t kMost = 1000;

  explicit Tokens(fs::path folder) : folder_(std::move(folder)) {}

  // Gives a new token, and puts its digest in `record`.
  static std::string Make(v1::Token& record);

  // A repeat changes nothing. Another token of that name is bad input.
  absl::Status Add(v1::Token record, absl::Time now) const;
  absl::Status Revoke(const std::string& name) const;
  // By name. One whose file is damaged has only that, and lets nobody in.
  std::vector<v1::Token> All() const;
  std::optional<v1::Token> Find(const std::string& token) const;

 private:
  fs::path FileOf(const std::string& name) const { return folder_ / (name + ".json"); }

  fs::path folder_;
};

}  // namespace bench
