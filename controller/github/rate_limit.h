// When GitHub may be called. Nothing here reads a clock.
#pragma once

#include <absl/time/time.h>

#include "base/http_client.h"

namespace bench::github {

// GitHub's own time, from the Date header.
std::optional<absl::Time> DateOf(const Response& response);

// Whether a 403 or 429 is about the rate. Other 403s are about permissions.
bool IsRateLimited(const Response& response);

// How long to make no call after this answer. `strikes` counts the rate-limited ones just before
// it.
double SecondsToKeepQuiet(const Response& response, int strikes, absl::Time github_now);

// Keeps below the secondary limits: in any minute, 70 writes or 700 reads, after a short burst.
class Pace {
 public:
  // The seconds to wait before this call. `now` is on a steady clock.
  double Book(bool is_write, double now);

 private:
  double booked_until_ = 0;
};

}  // namespace bench::github
