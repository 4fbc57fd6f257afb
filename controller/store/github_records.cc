#include "controller/store/github_records.h"

#include <soci/soci.h>

namespace bench {

using soci::use;

void GithubRecords::Insert(const Stored& record, int64_t id, int64_t pull, State state,
                           const char* on_conflict) {
  const int is_open = state == State::kOpen ? 1 : 0;
  const Sealed row = Sealed::Of(record);
  tables_.Sql() << "INSERT INTO github_records VALUES (:repository, :kind, :id, :pull, :is_open, "
                   ":body, :checksum) "
                   "ON CONFLICT (repository, kind, id) DO "
                << on_conflict,
      use(repository_), use(record.GetDescriptor()->name()), use(id), use(pull), use(is_open),
      use(row.body), use(row.checksum);
}

}  // namespace bench
