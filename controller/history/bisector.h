// Runs bisections, one job at a time each. All of their state is in the database.
#pragma once

#include "analysis/bisection.h"
#include "controller/history/own_jobs.h"

namespace bench {

// Any thread may call it.
class Bisector {
 public:
  using Bisection = history_record::Bisection;

  explicit Bisector(const OwnJobs& jobs) : jobs_(jobs) {}

  // Checks the request and finds its refs. Nothing is stored.
  absl::StatusOr<Bisection> Plan(const history_record::BisectRequest& request,
                                 const Cancelled& cancelled) const;
  absl::StatusOr<Bisection> Start(const history_record::BisectRequest& request,
                                  const Cancelled& cancelled);
  // An unknown id is bad input.
  absl::StatusOr<Bisection> Find(int64_t id) const;
  absl::StatusOr<Bisection> Cancel(int64_t id);
  absl::StatusOr<std::vector<Bisection>> Open() const;

  // Takes each open one a step further, if it can go on. To be called again and again.
  absl::Status Step(const Cancelled& cancelled);

 private:
  absl::Status StepOne(Bisection bisection, const Cancelled& cancelled);
  absl::Status SubmitNext(Bisection& bisection, const Cancelled& cancelled) const;

  const OwnJobs& jobs_;
};

}  // namespace bench
