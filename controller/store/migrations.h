#pragma once

#include <vector>

#include "base/status.h"

namespace soci {
class session;
}

namespace bench {

// Brings a database to this release's schema, in one transaction. Refuses one from a later
// release. SOCI's exceptions pass through.
absl::Status Migrate(soci::session& sql);

// Of the latest schema. Each comes after those that it refers to.
std::vector<std::string> TableNames();

}  // namespace bench
