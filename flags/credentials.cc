#include "flags/credentials.h"

namespace bench {
namespace {

struct CredentialKeys {
  Option controller{.names = "controller", .variable = "DELTA_BENCH_CONTROLLER"};
  Option authority{.names = "ca"};
  Option certificate{.names = "certificate"};
  Option key{.names = "key"};
};

}  // namespace

std::vector<Option> WithCredentialKeys(std::vector<Option> own) {
  const CredentialKeys keys;
  own.insert(own.end(), {keys.controller, keys.authority, keys.certificate, keys.key});
  return own;
}

absl::StatusOr<Credentials> ReadCredentials(const Arguments& settings, Role role) {
  const CredentialKeys keys;
  Credentials::Files files;
  ASSIGN_OR_RETURN(files.authority, settings.Path(keys.authority));
  ASSIGN_OR_RETURN(files.certificate, settings.Path(keys.certificate));
  ASSIGN_OR_RETURN(files.key, settings.Path(keys.key));
  ASSIGN_OR_RETURN(const Address controller, ReadControllerAddress(settings));
  return Credentials::Read(files, controller, role);
}

absl::StatusOr<Address> ReadControllerAddress(const Arguments& settings) {
  return settings.HostAndPort(CredentialKeys().controller);
}

}  // namespace bench
