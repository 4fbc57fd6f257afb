#pragma once

#include <memory>
#include <vector>

#include "base/command_line.h"
#include "proto/services.pb.h"

namespace bench {

class Connection;

// What a command can ask of the controller. Calls resume after a lost connection
// (cli/connection.h).
class Session {
 public:
  static absl::StatusOr<Session> Open(const Arguments& arguments);
  Session(Session&&) noexcept;
  ~Session();

  absl::StatusOr<v1::ProjectDescription> Describe(const v1::ProjectChoice& project);
  // Ctrl-C takes the submission back.
  absl::StatusOr<int64_t> Submit(v1::Submission submission);
  // Shows progress until the job has ended, and gives its report.
  absl::StatusOr<v1::Report> Watch(int64_t job);
  // Submit and Watch. Ctrl-C cancels the job, unless another submission shares it. A job that
  // failed on bad input is an error.
  absl::StatusOr<v1::Report> Run(v1::Submission submission);

  absl::StatusOr<v1::Report> Report(const v1::ReportRequest& request);
  absl::StatusOr<std::vector<v1::Pair>> Pairs(int64_t job);
  absl::StatusOr<std::vector<v1::Event>> Events(int64_t job);
  // Gives `take` each piece once, in order. With `follow`, until the job has ended.
  absl::Status Log(int64_t job, bool follow,
                   const std::function<absl::Status(const std::string&)>& take);
  absl::StatusOr<v1::JobStatus> Cancel(int64_t job);
  absl::StatusOr<v1::QueueListing> Queue();

  // For the calls of proto/history.proto.
  Connection& connection() { return *connection_; }
  // If the job has an object store, and its agent is the embedded one. Submit does this itself.
  absl::Status LeaveCredentialsFor(v1::Settings& settings) const;

  absl::StatusOr<v1::RunnerListing> Runners();
  absl::Status Drain(const v1::DrainRequest& request);
  absl::Status Revoke(const v1::RevokeRequest& request);

 private:
  Session(std::unique_ptr<Connection> connection, Arguments arguments);
  // Gives the error to end with.
  absl::Status Withdraw(const std::string& key);

  std::unique_ptr<Connection> connection_;
  Arguments arguments_;
};

}  // namespace bench
