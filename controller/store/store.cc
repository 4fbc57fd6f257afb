#include "controller/store/store.h"

#include <absl/cleanup/cleanup.h>
#include <soci/soci.h>

#include <mutex>

#include "base/stopwatch.h"
#include "base/text.h"
#include "controller/store/connection.h"

namespace bench {
namespace {

// Else every waiting call would sit out a connection timeout of its own.
constexpr double kSecondsBetweenReconnects = 0.25;

class SqlStore final : public Store {
 public:
  SqlStore(std::string location, std::unique_ptr<Connection> connection)
      : location_(std::move(location)), connection_(std::move(connection)) {}

  absl::Status Transact(const std::function<absl::Status(Tables&)>& work) override {
    const std::lock_guard lock(mutex_);
    std::vector<Damage> damage;
    const absl::Status outcome = Try(work, damage);
    if (damage.empty()) return outcome;
    std::vector<Damage> none;
    const auto note = [&](Tables& tables) {
      for (const Damage& found : damage) DamageNotes(tables).Add(found);
      return absl::OkStatus();
    };
    // If this fails, the next reader of those rows notes them.
    Try(note, none).IgnoreError();
    return outcome;
  }

 private:
  absl::Status Try(const std::function<absl::Status(Tables&)>& work, std::vector<Damage>& damage) {
    if (!connection_) RETURN_IF_ERROR(Reconnect());
    try {
      // Begun by the first statement, so that work which turns out to need none costs nothing.
      std::optional<soci::transaction> transaction;
      Tables tables([&]() -> soci::session& {
        if (!transaction) transaction.emplace(connection_->sql());
        return connection_->sql();
      });
      const absl::Cleanup collect = [&] { damage = tables.TakeDamage(); };
      RETURN_IF_ERROR(work(tables));
      if (transaction) transaction->commit();
      return absl::OkStatus();
    } catch (const soci::soci_error& error) {
      connection_.reset();
      // Without the statement and its values, which may be a whole log.
      return Outage("the database failed: {}", Trim(error.get_error_message()));
    } catch (const DamagedRow& error) {
      return absl::DataLossError(error.what());
    } catch (const std::exception& error) {
      return absl::InternalError(error.what());
    }
  }

  absl::Status Reconnect() {
    if (!refusal_.ok() && since_refusal_.Seconds() < kSecondsBetweenReconnects) return refusal_;
    auto opened = Connection::Open(location_);
    refusal_ = opened.ok() ? absl::OkStatus() : Outage("{}", Message(opened.status()));
    since_refusal_ = {};
    if (opened.ok()) connection_ = *std::move(opened);
    return refusal_;
  }

  std::string location_;
  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  absl::Status refusal_;
  Stopwatch since_refusal_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& location) {
  ASSIGN_OR_RETURN(auto connection, Connection::Open(location));
  return std::make_unique<SqlStore>(location, std::move(connection));
}

}  // namespace bench
