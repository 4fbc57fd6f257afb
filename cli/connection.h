#pragma once

#include <memory>

#include "cli/embedded_services.h"
#include "security/pki/controller_channel.h"

namespace bench {

class Call;

// Gets benchctl's calls through, to a shared controller or to the embedded one. From `Open` on,
// Ctrl-C makes them return `Interrupted()`.
class Connection {
 public:
  enum class Patience {
    kBrief,     // Ten seconds.
    kLasting,   // As long as `reconnect_for`, once the controller has answered at all.
    kLastWords  // One try, even after Ctrl-C.
  };
  using Attempt = std::function<absl::Status(Call&, const std::shared_ptr<grpc::Channel>&)>;

  static absl::StatusOr<std::unique_ptr<Connection>> Open(const Arguments& arguments);
  // Ends the embedded services too, unless others need them.
  ~Connection();

  // Repeats `attempt` for as long as its error is an Outage, and patience lasts.
  absl::Status Repeat(Patience patience, const Attempt& attempt);
  // For each message of a stream.
  void NoteAnswer();
  // Starts the embedded agent, if that is needed and not running.
  absl::Status EnsureAgent() { return services_ ? services_->StartAgent() : absl::OkStatus(); }

 private:
  Connection() = default;
  void KeepCertificateFresh();
  absl::Status Recover(Patience patience, absl::Status failure, bool was_answered);

  std::optional<EmbeddedServices> services_;
  std::optional<ControllerChannel> channel_;
  double reconnect_seconds_ = 0;
  bool has_answered_ = false;
  bool has_warned_of_renewal_ = false;
  int restarts_ = 0;
  std::optional<Stopwatch> outage_;
};

}  // namespace bench
