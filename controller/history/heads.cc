#include "controller/history/heads.h"

#include "base/text.h"

namespace bench {

void Heads::Follow(const std::string& project, const v1::Settings& settings) {
  v1::Submission submission;
  submission.set_kind(v1::DATA);
  submission.set_background(true);
  submission.mutable_project()->set_project(project);
  *submission.mutable_settings() = settings;
  submission.mutable_settings()->clear_storage_backend();
  followed_.try_emplace(Lowercase(project), std::move(submission));
}

absl::Status Heads::Step(const Cancelled& cancelled) {
  if (since_poll_.Seconds() < poll_seconds_) return last_poll_;
  last_poll_ = absl::OkStatus();
  for (const auto& [project, submission] : followed_) {
    const Mirrors::Hold hold = submitter_.HoldMirrors();
    absl::StatusOr<v1::JobSpec> spec = submitter_.Pin(submission, cancelled);
    last_poll_.Update(spec.status());
    const std::lock_guard lock(mutex_);
    if (spec.ok()) specs_[project] = *std::move(spec);
  }
  since_poll_ = {};
  return last_poll_;
}

std::vector<v1::JobSpec> Heads::Specs() const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::JobSpec> specs;
  for (const auto& [project, spec] : specs_) {
    if (spec.base().trusted()) specs.push_back(spec);
  }
  return specs;
}

}  // namespace bench
