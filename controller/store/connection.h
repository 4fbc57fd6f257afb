#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file_lock.h"

namespace soci {
class session;
}

namespace bench {

// Whether a `database` setting is a URL, and not the path of a SQLite file.
bool IsDatabaseUrl(const std::string& location);

// A session on a database with this release's schema, which no other controller can open meanwhile.
class Connection {
 public:
  // No error holds the URL, which may hold a password.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::string& location);
  // A second session, for the controller that has the first.
  static absl::StatusOr<std::unique_ptr<Connection>> OpenBeside(const std::string& location);
  ~Connection();

  soci::session& sql() { return *sql_; }

 private:
  Connection();
  absl::Status ConnectToSqlite(const fs::path& file);
  absl::Status ConnectToPostgresql(const std::string& url);
  absl::Status OpenSqlite(const fs::path& file);
  absl::Status OpenPostgresql(const std::string& url);

  std::optional<FileLock> file_lock_;
  std::unique_ptr<soci::session> sql_;
};

}  // namespace bench
