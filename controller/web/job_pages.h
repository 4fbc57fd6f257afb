#pragma once

#include "controller/archive/dataset.h"
#include "controller/queue/queue.h"
#include "controller/web/http_server.h"

namespace bench {

// A job's report or its state if it has not ended: as text at /jobs/ID, and as JSON at
// /api/jobs/ID.
HttpServer::Routes JobPages(archive::Dataset& dataset, Queue& queue);

}  // namespace bench
