// The queue, the runners and the tokens, as text, Markdown or JSON (docs/operating.md).
#pragma once

#include "proto/services.pb.h"
#include "report/render.h"

namespace bench {

std::string RenderQueue(const v1::QueueListing& listing, const RenderOptions& options);
std::string RenderRunners(const v1::RunnerListing& listing, const RenderOptions& options);
std::string RenderTokens(const v1::TokenListing& listing, const RenderOptions& options);

// What a job that has not ended is doing, such as "queued" or "measuring".
std::string Phase(const v1::JobStatus& status);
// Of a waiting job, such as "in 5 min", "now" or "unknown".
std::string ExpectedStart(const v1::JobStatus& job);

}  // namespace bench
