// A sandbox's only way out: an HTTP proxy that reaches one object store. It guards writes, and
// counts and delays the requests that it meters.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "agent/store/tls_ends.h"
#include "agent/store/write_guard.h"
#include "base/http_client.h"
#include "base/unique_fd.h"

namespace bench {

struct ProxyRules {
  Origin store;
  std::optional<Origin> next_proxy;  // The way to the store, if it is not direct.
  WriteGuard guard;
  std::optional<TlsEnds> tls;  // Without them, TLS is tunnelled blindly.
  double latency_seconds = 0;
  double bytes_per_second = 0;  // Of all connections together. 0 is no limit.
};

// The names in StoreProxy::StopMeter's answer.
inline constexpr std::array kStoreMetrics = {
    "store_requests", "store_gets",    "store_heads",      "store_lists",
    "store_puts",     "store_deletes", "store_bytes_read", "store_bytes_written"};

class StoreProxy {
 public:
  static std::unique_ptr<StoreProxy> Create(ProxyRules rules);
  // Cuts all connections.
  virtual ~StoreProxy() = default;

  // Once, on a thread of its own.
  virtual void Serve(UniqueFd listener) = 0;

  // From zero. The launcher does the same two at a harness's marks, with `GET /start` and
  // `GET /stop`. A harness may send those itself, to $BENCH_METER.
  virtual void StartMeter() = 0;
  // Empty if the requests were tunnelled.
  virtual std::map<std::string, double> StopMeter() = 0;
};

}  // namespace bench
