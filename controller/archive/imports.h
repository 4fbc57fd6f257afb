// Result files of delta-rs-benchmarking, each as a job with one side.
#pragma once

#include "controller/store/archive_tables.h"
#include "controller/store/store.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Gives the rows of a job that never went through the queue, once it has a number.
using PackAs = std::function<stored::PackedJob(int64_t job)>;
// `sender` is empty unless the file came over HTTP.
absl::StatusOr<PackAs> PackerOfImport(stored::ImportedRun run, const std::string& sender);

struct Receipt {
  int64_t job = 0;
  bool is_new = false;
  bool conflicts = false;  // The key is known, with another digest.
};
// Keys are kept for ever. It takes short transactions of its own, so that nobody waits long.
absl::StatusOr<Receipt> StoreOnce(Store& store, const std::string& key, const std::string& digest,
                                  const PackAs& pack, absl::Time now);

// Gives a receipt for each. A run is known by its project, label, suite, commit, host and time: a
// repeat adds nothing, and is refused if its content differs.
absl::StatusOr<stored::ImportReceipts> Import(Store& store, const stored::ImportRequest& request,
                                              absl::Time now);

// Adds the cases and events to a record of the form IMPORTED. Throws if the rows are damaged.
stored::Record RestoreImport(stored::Record record, const stored::PackedJob& packed);

}  // namespace bench::archive
