#include "controller/store/github_records.h"

#include <soci/soci.h>

#include "proto/message_json.h"

namespace bench {

using soci::use;

void GithubRecords::SelectInto(const std::string& kind, const std::string& condition,
                               const std::function<Stored&()>& next) {
  std::string body;
  soci::statement select =
      (tables_.Sql().prepare << "SELECT body FROM github_records WHERE repository = :repository "
                                "AND kind = :kind AND " +
                                    condition,
       soci::into(body), use(repository_), use(kind));
  for (select.execute(); select.fetch();) {
    const absl::Status parsed = MessageFromJson(body, next());
    if (!parsed.ok()) throw std::runtime_error(Message(parsed));
  }
}

void GithubRecords::Insert(const Stored& record, int64_t id, int64_t pull, State state,
                           const char* on_conflict) {
  const int is_open = state == State::kOpen ? 1 : 0;
  const std::string body = MessageToJson(record);
  tables_.Sql()
      << "INSERT INTO github_records VALUES (:repository, :kind, :id, :pull, :is_open, :body) "
         "ON CONFLICT (repository, kind, id) DO "
      << on_conflict,
      use(repository_), use(record.GetDescriptor()->name()), use(id), use(pull), use(is_open),
      use(body);
}

}  // namespace bench
