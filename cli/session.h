#pragma once

#include <memory>
#include <vector>

#include "base/status.h"
#include "proto/services.pb.h"

namespace bench {

// A command's connection to the controller. From `Open` on, Ctrl-C makes calls return
// `Interrupted()`. Ending the session ends the embedded services too, unless others need them.
class Session {
 public:
  static absl::StatusOr<Session> Open();
  Session(Session&&) noexcept;
  ~Session();

  absl::StatusOr<v1::ProjectDescription> Describe(const v1::ProjectChoice& project);
  absl::StatusOr<int64_t> Submit(const v1::Submission& submission);
  // Shows progress until the job has ended, and gives its report.
  absl::StatusOr<v1::Report> Watch(int64_t job);
  // Submit and Watch. Ctrl-C cancels the job. A job that failed on bad input is an error.
  absl::StatusOr<v1::Report> Run(const v1::Submission& submission);

  absl::StatusOr<v1::Report> Report(const v1::ReportRequest& request);
  absl::StatusOr<std::vector<v1::Pair>> Pairs(int64_t job);
  absl::StatusOr<std::string> Log(int64_t job);
  absl::StatusOr<v1::JobStatus> Cancel(int64_t job);

 private:
  struct Connection;
  explicit Session(std::unique_ptr<Connection> connection);
  std::unique_ptr<Connection> connection_;
};

}  // namespace bench
