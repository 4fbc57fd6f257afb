#pragma once

#include "controller/archive/maintenance.h"
#include "controller/history/bisector.h"
#include "controller/history/heads.h"
#include "controller/jobs/submitter.h"
#include "controller/queue/build_pieces.h"
#include "controller/queue/queue.h"
#include "controller/rpc/held_secrets.h"
#include "security/pki/authority.h"

namespace bench {

class BackupSchedule;

// What the gRPC services work with.
struct ServiceContext {
  Store& store;
  Queue& queue;
  Submitter& submitter;
  archive::Dataset& dataset;
  archive::Maintenance& maintenance;
  Bisector& bisector;
  HeldSecrets& secrets;
  // Null for an embedded controller, whose socket only its own user can reach.
  const Authority* authority;
  // Whether the controller is ending. Calls that wait then return.
  std::function<bool()> is_stopping;
  // Called when a client leaves. Returns whether the controller is now ending.
  std::function<bool()> stop_if_unneeded;
  // These are null for an embedded controller, which has one runner and no bucket.
  BuildPieces* build_pieces = nullptr;
  const Heads* heads = nullptr;
  const BackupSchedule* backups = nullptr;
  // Only an embedded controller has it.
  std::function<absl::StatusOr<v1::AnswerProgress>(const v1::AnswerRequest&)> answer;

  bool is_shared() const { return authority != nullptr; }
  // The runner that a submission asks for, if it does.
  absl::Status CheckWantedRunner(const std::string& name) const;
};

}  // namespace bench
