#pragma once

#include "controller/rpc/service_context.h"

namespace bench {

// The spec of a job that adds pairs to an ended comparison (docs/comparing.md). The caller holds
// the mirrors until that job is queued.
absl::StatusOr<v1::JobSpec> PinContinuation(const ServiceContext& context,
                                            const v1::ContinueRequest& request,
                                            const Cancelled& cancelled);

}  // namespace bench
