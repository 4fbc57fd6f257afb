#include "controller/store/connection.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <soci/postgresql/soci-postgresql.h>
#include <soci/soci.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include <map>

#include "base/pause.h"
#include "base/text.h"
#include "controller/store/migrations.h"

namespace bench {
namespace {

// A controller that was just killed holds its lock for a moment more.
constexpr double kLockWaitSeconds = 2;
constexpr int64_t kAdvisoryLock = 0x64656c746162;  // "deltab"

absl::Status InUse() {
  return Failure("another controller is using this database. Stop it, or use another database.");
}

absl::Status CannotOpen(const std::string& location, const soci::soci_error& error) {
  return Outage("cannot open the database{}: {}", IsDatabaseUrl(location) ? "" : " " + location,
                Trim(error.get_error_message()));
}

// As libpq's keywords, with timeouts that turn a silent server into an outage.
absl::StatusOr<std::string> ConnectionString(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!parsed) {
    return BadInput(
        "the database URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME, with special "
        "characters percent-encoded. For SQLite, give a path.");
  }
  std::map<std::string, std::string> keywords = {{"application_name", "bench-controller"},
                                                 {"client_encoding", "UTF8"},
                                                 {"connect_timeout", "5"},
                                                 {"keepalives_idle", "5"},
                                                 {"keepalives_interval", "2"},
                                                 {"tcp_user_timeout", "10000"}};
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) keywords[option->keyword] = option->val;
  }
  std::string text;
  for (const auto& [keyword, value] : keywords) {
    text += fmt::format("{}='{}' ", keyword,
                        absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"'", "\\'"}}));
  }
  return text;
}

}  // namespace

bool IsDatabaseUrl(const std::string& location) {
  return location.find("://") != std::string::npos;
}

Connection::Connection() = default;
Connection::~Connection() = default;

absl::Status Connection::ConnectToSqlite(const fs::path& file) {
  // SOCI would take a path's spaces and equals signs for options. SQLite follows the link. Closing
  // any other kind of descriptor would drop the locks that SQLite holds.
  const UniqueFd target(open(file.c_str(), O_PATH | O_CLOEXEC));
  if (!target.is_open()) return SystemError("open the database " + file.string());
  sql_ = std::make_unique<soci::session>(
      *soci::factory_sqlite3(), fmt::format("db=/proc/self/fd/{} timeout=5", target.get()));
  return absl::OkStatus();
}

absl::Status Connection::ConnectToPostgresql(const std::string& url) {
  ASSIGN_OR_RETURN(const std::string keywords, ConnectionString(url));
  sql_ = std::make_unique<soci::session>(*soci::factory_postgresql(), keywords);
  return absl::OkStatus();
}

absl::Status Connection::OpenSqlite(const fs::path& file) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(file, ignored);
  const Stopwatch waited;
  absl::StatusOr<FileLock> lock =
      FileLock::Wait(real.string() + ".lock", FileLock::Mode::kExclusive,
                     [&] { return waited.Seconds() > kLockWaitSeconds; });
  if (absl::IsCancelled(lock.status())) return InUse();
  ASSIGN_OR_RETURN(file_lock_, std::move(lock));

  if (!UniqueFd(open(real.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)).is_open())
    return SystemError("open the database " + real.string());
  RETURN_IF_ERROR(ConnectToSqlite(real));
  // So that the files can shrink once their rows are archived. The first binds only a new database.
  *sql_ << "PRAGMA auto_vacuum = INCREMENTAL";
  *sql_ << "PRAGMA journal_size_limit = 1048576";
  *sql_ << "PRAGMA secure_delete = FAST";
  *sql_ << "PRAGMA journal_mode = WAL";
  *sql_ << "PRAGMA synchronous = FULL";
  *sql_ << "PRAGMA foreign_keys = ON";
  return absl::OkStatus();
}

absl::Status Connection::OpenPostgresql(const std::string& url) {
  RETURN_IF_ERROR(ConnectToPostgresql(url));
  // The keep-alives make the server free the lock of a controller whose machine has vanished.
  for (const char* setting : {"client_min_messages = error", "synchronous_commit = on",
                              "tcp_keepalives_idle = 10", "tcp_keepalives_interval = 2"}) {
    *sql_ << std::string("SET ") + setting;
  }
  for (const Stopwatch waited; waited.Seconds() < kLockWaitSeconds;) {
    int locked = 0;
    *sql_ << fmt::format("SELECT CAST(pg_try_advisory_lock({}) AS INTEGER)", kAdvisoryLock),
        soci::into(locked);
    if (locked == 1) return absl::OkStatus();
    RETURN_IF_ERROR(Pause(0.1, {}));
  }
  return InUse();
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::string& location) {
  const bool is_url = IsDatabaseUrl(location);
  std::unique_ptr<Connection> connection(new Connection());
  try {
    RETURN_IF_ERROR(is_url ? connection->OpenPostgresql(location)
                           : connection->OpenSqlite(location));
    RETURN_IF_ERROR(Migrate(connection->sql()));
    return connection;
  } catch (const soci::soci_error& error) {
    return CannotOpen(location, error);
  }
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::OpenBeside(const std::string& location) {
  std::unique_ptr<Connection> connection(new Connection());
  try {
    RETURN_IF_ERROR(IsDatabaseUrl(location) ? connection->ConnectToPostgresql(location)
                                            : connection->ConnectToSqlite(location));
    return connection;
  } catch (const soci::soci_error& error) {
    return CannotOpen(location, error);
  }
}

}  // namespace bench
