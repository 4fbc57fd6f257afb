// Result files of delta-rs-benchmarking, each as a job with one side.
#pragma once

#include "controller/store/archive_tables.h"
#include "controller/store/store.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Gives a receipt for each. A run is known by its project, label, suite, commit, host and time: a
// repeat adds nothing, and is refused if its content differs.
absl::StatusOr<stored::ImportReceipts> Import(Store& store, const stored::ImportRequest& request,
                                              absl::Time now);

// Adds the cases and events to a record of the form IMPORTED. Throws if the rows are damaged.
stored::Record RestoreImport(stored::Record record, const stored::PackedJob& packed);

}  // namespace bench::archive
