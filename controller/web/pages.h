// The read-only pages, and their JSON under /api/ (docs/reports.md).
#pragma once

#include "controller/archive/maintenance.h"
#include "controller/jobs/submitter.h"
#include "controller/queue/queue.h"
#include "controller/web/page_access.h"
#include "security/pki/authority.h"

namespace bench {

// They must outlive the server.
struct PageSources {
  archive::Dataset& dataset;
  archive::Maintenance& maintenance;
  Queue& queue;
  Submitter& submitter;
  const Authority* authority;  // Null for an embedded controller.
  // What is wrong with the watchers, if there are any.
  std::function<std::vector<std::string>()> troubles;
};

HttpServer::Routes PageRoutes(const PageSources& sources, const PageAccess& access);

}  // namespace bench
