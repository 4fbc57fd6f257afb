#pragma once

#include <sys/types.h>

#include <vector>

#include "base/file_lock.h"
#include "base/folders.h"

namespace bench {

// The controller and the agent of a user who has configured none. All of that user's clients share
// them, and they last while a client or a job needs them.
class EmbeddedServices {
 public:
  static absl::StatusOr<EmbeddedServices> Attach();

  const std::string& address() const { return address_; }
  // Starts the controller. Services of another build of the programs are stopped first, and their
  // jobs go on with ours. Only for the start of a command, so that two can't take turns for ever.
  absl::Status TakeOver(const Notify& say);
  // Each does nothing if the service is running, of whatever build. The first returns once the
  // controller listens, and gives whether it had to start it.
  absl::StatusOr<bool> StartController();
  absl::Status StartAgent();

  // Lets the services end.
  void Detach() { presence_.reset(); }
  // Once the controller has said that it is stopping.
  void AwaitEnd();

 private:
  EmbeddedServices(Folders folders, std::string address, FileLock presence)
      : folders_(std::move(folders)),
        address_(std::move(address)),
        presence_(std::move(presence)) {}
  // One client at a time starts or stops the controller.
  absl::StatusOr<FileLock> AwaitTurn() const;
  absl::StatusOr<bool> StartControllerInTurn(bool with_agent);
  // Returns whether it had to.
  absl::StatusOr<bool> Start(const std::string& program, const fs::path& lock);

  Folders folders_;
  std::string address_;
  std::optional<FileLock> presence_;
  std::vector<pid_t> children_;
};

}  // namespace bench
