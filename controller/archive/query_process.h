// A user's SQL runs in a process of its own. Within one, DuckDB can neither count all of a
// function's memory, nor stop in the middle of a call.
#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// The only argument of bench-controller when it is that process.
inline constexpr std::string_view kQueryProcessFlag = "--run-query";

// As RunUserQuery, on the dataset as it is now. The process is killed when `cancelled` is true, or
// when it passes its limit of time or memory.
absl::Status QueryInOwnProcess(Dataset& dataset, const stored::QueryRequest& request,
                               const Cancelled& cancelled,
                               const std::function<absl::Status(const stored::QueryRows&)>& send);

// The other end. It reads a QueryTask, and writes each QueryRows as a line of Base64. Its exit
// status is the code of its error, whose text is on standard error.
int QueryProcessMain();

}  // namespace bench::archive
