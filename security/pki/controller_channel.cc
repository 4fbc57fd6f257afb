#include "security/pki/controller_channel.h"

namespace bench {

std::shared_ptr<grpc::Channel> ControllerChannel::Get() {
  const std::lock_guard lock(mutex_);
  if (!channel_)
    channel_ = credentials_ ? credentials_->OpenChannel() : OpenLocalChannel(local_address_);
  return channel_;
}

std::optional<KeyPair> ControllerChannel::OwnKeyPair() {
  const std::lock_guard lock(mutex_);
  return credentials_ ? std::optional(credentials_->key_pair()) : std::nullopt;
}

void ControllerChannel::Reset() {
  const std::lock_guard lock(mutex_);
  channel_.reset();
}

absl::Status ControllerChannel::KeepFresh(absl::Time now, const Cancelled& cancelled) {
  const std::lock_guard lock(mutex_);
  if (!credentials_ || !credentials_->certificate().IsDueForRenewal(now)) return absl::OkStatus();
  const Certificate& current = credentials_->certificate();
  const double pause =
      std::min(absl::ToDoubleSeconds(current.expires - current.issued) / 20, 3600.0);
  if (!renewal_.ok() && since_renewal_.Seconds() < pause) return renewal_;
  renewal_ = credentials_->Renew(cancelled);
  since_renewal_ = {};
  if (renewal_.ok()) channel_.reset();
  return renewal_;
}

absl::Status ControllerChannel::Diagnose(const absl::Status& cause, absl::Time now) {
  const std::lock_guard lock(mutex_);

  if (!credentials_) return cause;
  RETURN_IF_ERROR(credentials_->CheckNotExpired(now));
  return credentials_->Unreachable(cause, now);
}

}  // namespace bench
