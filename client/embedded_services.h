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
  // Each does nothing if the service is running. The first returns once the controller listens.
  absl::Status StartController();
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
  // Returns whether it had to.
  absl::StatusOr<bool> Start(const std::string& program, const fs::path& lock);

  Folders folders_;
  std::string address_;
  std::optional<FileLock> presence_;
  std::vector<pid_t> children_;
};

}  // namespace bench
