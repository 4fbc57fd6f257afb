#pragma once

#include <memory>

#include "client/embedded_services.h"
#include "security/pki/controller_channel.h"

namespace bench {

class Call;

struct SharedController {
  Credentials credentials;
  double reconnect_seconds = 0;  // How long a lasting call waits for it to come back.
};

// Gets a client's calls through, to a shared controller or to the embedded one. From `Open` on,
// Ctrl-C makes them return `Interrupted()`.
class Connection {
 public:
  enum class Patience {
    kBrief,     // Ten seconds.
    kLasting,   // As long as `reconnect_seconds`, once the controller has answered at all.
    kLastWords  // One try, even after Ctrl-C.
  };
  using Attempt = std::function<absl::Status(Call&, const std::shared_ptr<grpc::Channel>&)>;

  // Without `shared`, it starts the embedded controller, if that of this build is not running.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(std::optional<SharedController> shared,
                                                          Notify say);
  // Ends the embedded services too, unless others need them.
  ~Connection();

  // Repeats `attempt` for as long as its error is an Outage, and patience lasts.
  absl::Status Repeat(Patience patience, const Attempt& attempt);
  // For each message of a stream.
  void NoteAnswer();
  bool is_embedded() const { return services_.has_value(); }
  // Starts the embedded agent, if that is needed and not running.
  absl::Status EnsureAgent() { return services_ ? services_->StartAgent() : absl::OkStatus(); }

 private:
  explicit Connection(Notify say) : say_(std::move(say)) {}
  void KeepCertificateFresh();
  absl::Status Recover(Patience patience, absl::Status failure, bool was_answered);

  Notify say_;
  std::optional<EmbeddedServices> services_;
  std::optional<ControllerChannel> channel_;
  double reconnect_seconds_ = 0;
  bool has_answered_ = false;
  bool has_warned_of_renewal_ = false;
  int restarts_ = 0;
  std::optional<Stopwatch> outage_;
};

}  // namespace bench
