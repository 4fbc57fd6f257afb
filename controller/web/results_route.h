#pragma once

#include "controller/store/store.h"
#include "controller/web/page_access.h"

namespace bench {

// POST /api/results (docs/history.md). `store` must outlive the server.
HttpRoute ResultsRoute(Store& store, const PageAccess& access);

}  // namespace bench
