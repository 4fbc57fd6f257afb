#pragma once

#include "controller/github/context.h"

namespace bench::github {

// The bot within one run of a GitHub workflow, for the one comment that started it. The other runs
// of that workflow are its queue.
class Workflow {
 public:
  static absl::StatusOr<std::unique_ptr<Workflow>> Start(const v1::AnswerRequest& request,
                                                         archive::Dataset& dataset, Queue& queue,
                                                         Submitter& submitter,
                                                         const Cancelled& is_stopping);
  virtual ~Workflow() = default;

  // Does what is due. To be called until it is done, by one thread at a time.
  virtual absl::StatusOr<v1::AnswerProgress> Step(bool withdraws) = 0;
};

}  // namespace bench::github
