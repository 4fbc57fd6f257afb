#include "cli/connect.h"

#include "cli/options.h"
#include "cli/progress.h"
#include "client/connection.h"
#include "flags/credentials.h"

namespace bench {

using namespace options;

bool UsesSharedController(const Arguments& arguments) {
  return arguments.Has(kConfig) && arguments.command() != "data" && arguments.command() != "doctor";
}

absl::StatusOr<Arguments> WithOperatorFile(Arguments arguments) {
  if (!arguments.Has(kConfig)) {
    return BadInput(
        "`{}` needs an installation. Pass --config DIR/operator.yaml, which `benchctl init DIR` "
        "writes.",
        arguments.command());
  }
  ASSIGN_OR_RETURN(const fs::path file, arguments.Path(kConfig));
  const absl::Status read =
      arguments.AddFile(file, WithCredentialKeys({kAuthority, kAdvertise, kReconnectFor}));
  if (read.ok()) return arguments;
  if (file.filename() == "operator.yaml" || !IsFolder(file.parent_path())) return read;
  return BadInput("{}\nbenchctl's --config takes an operator.yaml.", Message(read));
}

absl::StatusOr<Session> OpenSession(const Arguments& arguments) {
  std::optional<SharedController> shared;
  if (UsesSharedController(arguments)) {
    ASSIGN_OR_RETURN(const Arguments settings, WithOperatorFile(arguments));
    ASSIGN_OR_RETURN(const double reconnect_seconds, settings.Seconds(kReconnectFor, 0));
    ASSIGN_OR_RETURN(Credentials credentials, ReadCredentials(settings, Role::kOperator));
    shared = {std::move(credentials), reconnect_seconds};
  }
  ASSIGN_OR_RETURN(auto connection, Connection::Open(std::move(shared), Say));
  const auto open_display = [](int64_t job) {
    return std::bind_front(&ProgressDisplay::Show, std::make_shared<ProgressDisplay>(job));
  };
  return Session(std::move(connection), {Say, open_display});
}

}  // namespace bench
