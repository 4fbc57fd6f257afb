#include "client/fleet_client.h"

#include "base/pause.h"
#include "base/signals.h"
#include "client/calls.h"
#include "proto/services.grpc.pb.h"
#include "security/pki/tokens.h"

namespace bench {
namespace {

using enum Connection::Patience;
using Fleet = v1::Fleet::Stub;

constexpr double kSecondsBetweenLooks = 0.25;

}  // namespace

absl::StatusOr<v1::RunnerListing> FleetClient::Runners() {
  return Ask(session_.connection(), kBrief, &Fleet::ListRunners, v1::Nothing());
}

absl::Status FleetClient::SetDrained(const std::string& runner, bool drained) {
  v1::DrainRequest request;
  request.set_runner(runner);
  request.set_lift(!drained);
  return Ask(session_.connection(), kBrief, &Fleet::Drain, request).status();
}

absl::Status FleetClient::AwaitIdle(const std::string& runner) {
  const absl::Status drained = SetDrained(runner, true);
  if (absl::IsInvalidArgument(drained)) return absl::OkStatus();  // Revoked, so it has no job.
  RETURN_IF_ERROR(drained);
  for (bool has_told = false;; has_told = true) {
    ASSIGN_OR_RETURN(const v1::RunnerListing listing, Runners());
    const auto listed = std::ranges::find(listing.runners(), runner, &v1::RunnerStatus::name);
    if (listed == listing.runners().end() || listed->job() == 0) return absl::OkStatus();
    if (!has_told)
      session_.Say(fmt::format("Waiting for {} to finish job {}", runner, listed->job()));
    RETURN_IF_ERROR(Pause(kSecondsBetweenLooks, StopRequested));
  }
}

// It must be heard anew, since the controller may still remember the agent that was there before.
absl::Status FleetClient::AwaitHealth(const std::string& name, double seconds) {
  using Status = v1::RunnerStatus;
  std::optional<std::string> first_seen;
  Status runner;
  for (const Stopwatch waited; !first_seen || waited.Seconds() < seconds;) {
    ASSIGN_OR_RETURN(const v1::RunnerListing listing, Runners());
    const auto listed = std::ranges::find(listing.runners(), name, &Status::name);
    runner = listed == listing.runners().end() ? Status() : *listed;
    if (runner.state() == Status::REVOKED) {
      return Failure("the runner {0} is revoked. Run: benchctl runner add {0} --force --out DIR",
                     name);
    }
    if (!first_seen) first_seen = runner.last_seen();
    const bool is_heard = runner.state() != Status::OFFLINE && runner.last_seen() != *first_seen;
    if (is_heard && runner.problem().empty()) return absl::OkStatus();
    RETURN_IF_ERROR(Pause(kSecondsBetweenLooks, StopRequested));
  }
  if (!runner.problem().empty()) {
    return Failure("the runner {} is installed, but unhealthy: {}", name, runner.problem());
  }
  return Failure(
      "the runner {} is installed, but did not reach the controller in {:g} s. See, on its "
      "machine: journalctl -u delta-bench-agent",
      name, seconds);
}

absl::Status FleetClient::Revoke(Role role, const std::string& name) {
  v1::RevokeRequest request;
  request.set_name(name);
  request.set_of_operator(role == Role::kOperator);
  return Ask(session_.connection(), kBrief, &Fleet::Revoke, request).status();
}

absl::Status FleetClient::Retire(const std::string& runner) {
  const absl::Status revoked = Revoke(Role::kRunner, runner);
  if (!absl::IsInvalidArgument(revoked)) RETURN_IF_ERROR(revoked);  // An earlier try has done it.
  session_.Say(fmt::format("Revoked the certificate of {}", runner));
  return absl::OkStatus();
}

absl::StatusOr<std::string> FleetClient::AddToken(const std::string& name, bool read_only) {
  v1::Token record;
  record.set_name(name);
  record.set_read_only(read_only);
  std::string token = Tokens::Make(record);
  RETURN_IF_ERROR(Ask(session_.connection(), kBrief, &Fleet::AddToken, record).status());
  return token;
}

absl::StatusOr<v1::TokenListing> FleetClient::ListTokens() {
  return Ask(session_.connection(), kBrief, &Fleet::ListTokens, v1::Nothing());
}

absl::Status FleetClient::RevokeToken(const std::string& name) {
  v1::Token record;
  record.set_name(name);
  return Ask(session_.connection(), kBrief, &Fleet::RevokeToken, record).status();
}

}  // namespace bench
