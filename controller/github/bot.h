// Commands in pull-request comments (docs/comparing.md). Each step leaves a record for the next:
//
//   webhook, poller -> Comment -> triage -> Order -> dispatcher -> Run, Thread -> checks, threads
//
// Triage may leave a QueueCommand instead, and each of these a Reply. So a crash or an outage only
// delays.
#pragma once

#include "controller/archive/dataset.h"
#include "controller/github/settings.h"
#include "controller/jobs/submitter.h"
#include "controller/queue/queue.h"
#include "controller/web/http_server.h"

namespace bench::github {

class Bot {
 public:
  // It works on threads of its own until it is destroyed. GitHub need not be reachable yet.
  static absl::StatusOr<std::unique_ptr<Bot>> Start(const Settings& settings,
                                                    archive::Dataset& dataset, Queue& queue,
                                                    Submitter& submitter);
  virtual ~Bot() = default;

  // The bot must outlive their server.
  virtual HttpServer::Routes Routes() = 0;
};

}  // namespace bench::github
