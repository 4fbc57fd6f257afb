#include "security/pki/credentials.h"

#include "base/text.h"
#include "base/utc.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

constexpr double kRenewalTimeoutSeconds = 10;

absl::StatusOr<std::string> RequestRenewal(const std::shared_ptr<grpc::Channel>& channel,
                                           const Cancelled& cancelled) {
  Call call(cancelled, kRenewalTimeoutSeconds);
  v1::RenewedCertificate renewed;
  RETURN_IF_ERROR(
      call.Outcome(v1::Certificates::NewStub(channel)->Renew(call.context(), {}, &renewed)));
  return renewed.pem();
}

}  // namespace

absl::StatusOr<Credentials> Credentials::Read(const Files& files, const Address& controller,
                                              Role role) {
  Credentials read;
  ASSIGN_OR_RETURN(read.tls_.authority, ReadFile(files.authority, kMiB));
  ASSIGN_OR_RETURN(read.tls_.certificate, ReadFile(files.certificate, kMiB));
  ASSIGN_OR_RETURN(read.tls_.key, ReadFile(files.key, kMiB));
  read.certificate_file_ = files.certificate;
  read.key_file_ = files.key;
  read.address_ = controller.Text();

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
