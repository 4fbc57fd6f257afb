#include "security/pki/credentials.h"

#include "base/text.h"
#include "base/utc.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

constexpr double kRenewalTimeoutSeconds = 10;

struct Keys {
  Option controller{.names = "controller", .variable = "DELTA_BENCH_CONTROLLER"};
  Option authority{.names = "ca"};
  Option certificate{.names = "certificate"};
  Option key{.names = "key"};
};

absl::StatusOr<std::string> ReadPem(const Arguments& settings, const Option& option) {
  ASSIGN_OR_RETURN(const fs::path file, settings.Path(option));
  return ReadFile(file, kMiB);
}

absl::StatusOr<std::string> RequestRenewal(const std::shared_ptr<grpc::Channel>& channel,
                                           const Cancelled& cancelled) {
  Call call(cancelled, kRenewalTimeoutSeconds);
  v1::RenewedCertificate renewed;
  RETURN_IF_ERROR(
      call.Outcome(v1::Certificates::NewStub(channel)->Renew(call.context(), {}, &renewed)));
  return renewed.pem();
}

}  // namespace

std::vector<Option> Credentials::WithOptions(std::vector<Option> own) {
  const Keys keys;
  own.insert(own.end(), {keys.controller, keys.authority, keys.certificate, keys.key});
  return own;
}

absl::StatusOr<Address> Credentials::ReadAddress(const Arguments& settings) {
  return Address::Read(settings, Keys().controller);
}

absl::StatusOr<Credentials> Credentials::Read(const Arguments& settings, Role role) {
  const Keys keys;
  Credentials read;
  ASSIGN_OR_RETURN(read.tls_.authority, ReadPem(settings, keys.authority));
  ASSIGN_OR_RETURN(read.tls_.certificate, ReadPem(settings, keys.certificate));
  ASSIGN_OR_RETURN(read.tls_.key, ReadPem(settings, keys.key));
  ASSIGN_OR_RETURN(read.certificate_file_, settings.Path(keys.certificate));
  ASSIGN_OR_RETURN(read.key_file_, settings.Path(keys.key));
  ASSIGN_OR_RETURN(const Address address, ReadAddress(settings));
  read.address_ = address.Text();

  const auto refuse = [&](const std::string& why) {
    return Failure("{} can't be used: {}. Make new credentials with `benchctl {} add`.",
                   read.certificate_file_.string(), why, RoleName(role));
  };
  const absl::Status sound = CheckKeyPair({read.tls_.certificate, read.tls_.key}, read.authority());
  if (!sound.ok()) return refuse(Message(sound));
  const auto certificate = Certificate::Parse(read.tls_.certificate);
  if (!certificate.ok()) return refuse(Message(certificate.status()));
  read.certificate_ = *certificate;
  if (certificate->identity.role != role) {
    return refuse(fmt::format("it names the {} {}, who is no {}",
                              RoleName(certificate->identity.role),
                              Quote(certificate->identity.name), RoleName(role)));
  }
  return read;
}

absl::Status Credentials::Write(const fs::path& settings_file, const Address& controller,
                                const std::string& authority, const KeyPair& pair,
                                const std::string& more_lines) {
  const fs::path folder = settings_file.parent_path();
  const std::string stem = settings_file.stem();
  RETURN_IF_ERROR(WriteFile(folder / (stem + ".key"), pair.key, Readers::kOwner));
  RETURN_IF_ERROR(WriteFile(folder / (stem + ".crt"), pair.certificate));
  RETURN_IF_ERROR(WriteFile(folder / "ca.crt", authority));
  if (Exists(settings_file)) return absl::OkStatus();
  return WriteFile(settings_file,
                   fmt::format("version: 1\ncontroller: \"{0}\"\nca: ca.crt\ncertificate: {1}.crt\n"
                               "key: {1}.key\n{2}",
                               controller.Text(), stem, more_lines));
}

absl::Status Credentials::CheckNotExpired(absl::Time now) const {
  if (now < certificate_.expires) return absl::OkStatus();
  const Identity& identity = certificate_.identity;
  return Failure(
      "the certificate {} expired at {}, if this machine's clock is right. On the controller's "
      "machine, run: benchctl {} add {} --force --out DIR",
      certificate_file_.string(), UtcText(certificate_.expires), RoleName(identity.role),
      identity.name);
}

absl::Status Credentials::Unreachable(const absl::Status& cause, absl::Time now) const {
  if (now < certificate_.issued - absl::Hours(1)) {
    return Outage(
        "cannot reach the controller at {}, and this machine's clock is skewed: it is earlier than "
        "{}, when its certificate was made. Set it right.",
        address_, UtcText(certificate_.issued));
  }
  // TLS tells a refused client nothing more.
  return Outage(
      "cannot reach the controller at {}. Check that it is running, and that {} is from its "
      "installation. The last error: {}",
      address_, certificate_file_.string(), Shorten(PrintableLine(Message(cause)), 300));
}

absl::Status Credentials::Renew(const Cancelled& cancelled) {
  KeyPair pair;
  ASSIGN_OR_RETURN(pair.key, ReadFile(key_file_, kMiB));
  const bool was_replaced = pair.key != tls_.key;
  if (was_replaced) {
    ASSIGN_OR_RETURN(pair.certificate, ReadFile(certificate_file_, kMiB));
  } else {
    ASSIGN_OR_RETURN(pair.certificate, RequestRenewal(OpenChannel(), cancelled));
  }
  RETURN_IF_ERROR(CheckKeyPair(pair, tls_.authority));
  ASSIGN_OR_RETURN(const Certificate certificate, Certificate::Parse(pair.certificate));
  if (!was_replaced) RETURN_IF_ERROR(WriteFile(certificate_file_, pair.certificate));
  tls_ = {tls_.authority, pair.certificate, pair.key};
  certificate_ = certificate;
  return absl::OkStatus();
}

}  // namespace bench
