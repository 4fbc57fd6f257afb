// The controller's database: SQLite or PostgreSQL, with the same SQL.
#pragma once

#include <memory>

#include "controller/store/tables.h"

namespace bench {

class Store {
 public:
  // Creates or migrates the database at a path or a postgresql:// URL, and holds it against other
  // controllers. After a failure, a later transaction connects again.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::string& location);
  virtual ~Store() = default;

  // Runs `work` as one transaction, which is on disk on return. An error from `work` undoes it.
  // After an Outage it may or may not have been committed. Any thread may call it.
  virtual absl::Status Transact(const std::function<absl::Status(Tables&)>& work) = 0;

  // The same, for a value.
  template <typename Work>
  auto Get(Work work) -> absl::StatusOr<decltype(work(std::declval<Tables&>()))> {
    decltype(work(std::declval<Tables&>())) value{};
    RETURN_IF_ERROR(Transact([&](Tables& tables) {
      value = work(tables);
      return absl::OkStatus();
    }));
    return value;
  }
};

}  // namespace bench
