#pragma once

#include "base/status.h"

namespace bench {

// Serves this user on a Unix socket, until the queue is empty and no client holds the clients'
// lock. It then keeps that lock itself, so a new client waits, and starts a new controller.
absl::Status RunEmbeddedController();

}  // namespace bench
