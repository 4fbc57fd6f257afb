#include "cli/operator_file.h"

#include "cli/options.h"
#include "security/pki/credentials.h"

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
      arguments.AddFile(file, Credentials::WithOptions({kAuthority, kAdvertise, kReconnectFor}));
  if (read.ok()) return arguments;
  if (file.filename() == "operator.yaml" || !IsFolder(file.parent_path())) return read;
  return BadInput("{}\nbenchctl's --config takes an operator.yaml.", Message(read));
}

absl::StatusOr<absl::Duration> ReadLifetime(const Arguments& arguments) {
  constexpr int kTenYearsInHours = 87600;
  ASSIGN_OR_RETURN(const double seconds, arguments.Seconds(kLifetime, 2, kTenYearsInHours));
  return absl::Seconds(seconds);
}

}  // namespace bench
