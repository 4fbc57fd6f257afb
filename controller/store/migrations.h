#pragma once

#include "base/status.h"

namespace soci {
class session;
}

namespace bench {

// Brings a database to this release's schema, in one transaction. Refuses one from a later
// release. SOCI's exceptions pass through.
absl::Status Migrate(soci::session& sql);

}  // namespace bench
