// What `benchctl jobs` prints.
#pragma once

#include "proto/archive_service.pb.h"
#include "report/render.h"

namespace bench {

// `text` is what was searched for.
std::string RenderJobs(const v1::archive::RunListing& listing, const std::string& text,
                       const RenderOptions& options);

}  // namespace bench
