#pragma once

#include <mutex>

#include "base/stopwatch.h"
#include "controller/queue/queue.h"
#include "controller/store/archive_tables.h"
#include "controller/web/http_server.h"
#include "proto/archive_service.pb.h"

namespace bench {

// What /healthz and /metrics say. The controller's main loop notes it, so both answer at once even
// while the database hangs.
class Vitals {
 public:
  void NoteFleet(const absl::StatusOr<FleetView>& view);
  void NoteStorage(const stored::Storage& storage);
  void NoteCertificateExpiry(absl::Time expiry);

  bool IsHealthy();
  HttpServer::Routes Routes();

 private:
  std::string Metrics();

  std::mutex mutex_;
  FleetView view_;
  stored::Storage storage_;
  absl::Time certificate_expiry_;
  Stopwatch since_success_;
  std::optional<Stopwatch> since_failure_;
};

}  // namespace bench
