#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/status.h"
#include "proto/services.pb.h"
#include "security/object_store/options.h"

namespace bench {

class Connection;

struct JobRequest {
  v1::Submission submission;
  // These two go through the controller's memory, and into no file. Only an embedded controller
  // gets the credentials of an object store.
  StorageOptions credentials;
  v1::Secrets variables;
};

// What a session tells the person who waits for it.
struct Feedback {
  using ShowProgress = std::function<void(const v1::JobStatus&)>;

  Notify say;
  // Called when the session starts to follow a job. What it gives is destroyed when that ends.
  std::function<ShowProgress(int64_t job)> open_display;
};

// Submits and follows jobs. Calls resume after a lost connection (client/connection.h). The
// clients of the controller's other services borrow a session.
class Session {
 public:
  Session(std::unique_ptr<Connection> connection, Feedback feedback);
  Session(Session&&) noexcept;
  ~Session();

  absl::StatusOr<v1::ProjectDescription> Describe(const v1::ProjectChoice& project);
  // Ctrl-C takes the submission back.
  absl::StatusOr<int64_t> Submit(JobRequest request);
  // Returns when the comment is answered, with the job that decides its outcome, or 0 for none.
  absl::StatusOr<int64_t> Answer(JobRequest usual, v1::AnswerRequest request);
  // The same for a job that goes on from an earlier one, after GiveSecretsAgain.
  absl::StatusOr<int64_t> Continue(const v1::ContinueRequest& request);
  // Shows progress until the job has ended, and gives its report.
  absl::StatusOr<v1::Report> Watch(int64_t job);
  // The same for the job that was submitted with that key. Ctrl-C cancels it, unless another
  // submission shares it. A job that failed on bad input is an error.
  absl::StatusOr<v1::Report> WatchOwn(int64_t job, const std::string& key);
  // Works after Ctrl-C, which ends every other call.
  absl::StatusOr<v1::Report> LastReport(int64_t job);
  // Submit and WatchOwn.
  absl::StatusOr<v1::Report> Run(JobRequest request);
  // The same for a job that explains a comparison. Nothing if there is nothing to explain.
  absl::StatusOr<std::optional<v1::Report>> Explain(v1::ExplainRequest request);

  absl::StatusOr<v1::Report> Report(const v1::ReportRequest& request);
  absl::StatusOr<std::vector<v1::Pair>> Pairs(int64_t job);
  absl::StatusOr<std::vector<v1::Event>> Events(int64_t job);
  absl::StatusOr<std::string> Artifact(int64_t job, const std::string& digest);
  // Gives `take` each piece once, in order. With `follow`, until the job has ended.
  absl::Status Log(int64_t job, bool follow,
                   const std::function<absl::Status(const std::string&)>& take);
  // Refuses a job of another project, unless that is empty.
  absl::StatusOr<v1::JobStatus> Cancel(int64_t job, const std::string& project);
  absl::StatusOr<v1::QueueListing> Queue();

  Connection& connection() { return *connection_; }
  void Say(std::string_view line) const { feedback_.say(line); }
  // Hands the request's secrets to the controller, and names them in the submission. Submit does
  // this itself.
  absl::Status Prepare(JobRequest& request);
  // No job keeps its secrets, so one that continues or explains `earlier` needs them once more.
  absl::Status GiveSecretsAgain(const v1::Report& earlier, const v1::Secrets& given);
  // For a bisection that was joined, and knows them by another name.
  absl::Status GiveSecretsAs(const std::string& name);

 private:
  absl::Status GiveSecrets();
  absl::StatusOr<int64_t> JobOf(const absl::StatusOr<v1::Receipt>& receipt, const std::string& key);
  // Gives the error to end with.
  absl::Status Withdraw(const std::string& key);

  std::unique_ptr<Connection> connection_;
  Feedback feedback_;
  v1::Secrets secrets_;  // Of the latest job. Without a name if it has none.
};

}  // namespace bench
