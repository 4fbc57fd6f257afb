// Rows become files. Both calls are for the holder of the writer's lock.
#pragma once

#include "controller/archive/dataset.h"

namespace bench::archive {

// Writes a part, or some of its files anew, from a subquery for each kind of row. Each file is
// staged, compared with its rows, flushed and moved into place. It counts for nothing until a
// commit lists the part.
absl::Status WritePart(Dataset& dataset, Snapshot& session,
                       const std::map<std::string, std::string>& rows, bool are_sorted,
                       stored::Part& part);

// Moves the hot jobs that had settled by then to files, batch by batch.
absl::Status PublishSettled(Dataset& dataset, absl::Time settled_by, const Cancelled& cancelled);

}  // namespace bench::archive
