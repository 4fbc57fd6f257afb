#include "controller/store/sealed_rows.h"

#include <absl/strings/escaping.h>
#include <soci/soci.h>
#include <zlib.h>

#include "base/text.h"
#include "proto/message_json.h"

namespace bench {
namespace {

// Never 0.
int64_t ChecksumOf(const std::string& body) {
  return 1 +
         static_cast<int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

Sealed Sealed::Of(std::string body) {
  const int64_t checksum = ChecksumOf(body);
  return {std::move(body), checksum};
}

Sealed Sealed::Of(const google::protobuf::Message& message, Encoding encoding) {
  return Of(encoding == Encoding::kJson ? MessageToJson(message)
                                        : absl::Base64Escape(message.SerializeAsString()));
}

bool Sealed::IsIntact() const { return checksum == 0 || checksum == ChecksumOf(body); }

bool Sealed::Open(google::protobuf::Message& message, Encoding encoding) const {
  if (!IsIntact()) return false;
  if (encoding == Encoding::kJson) return MessageFromJson(body, message).ok();
  std::string bytes;
  return absl::Base64Unescape(body, &bytes) && message.ParseFromString(bytes);
}

int SealedRows::Visit(const std::string& condition, const std::vector<std::string>& texts,
                      google::protobuf::Message& record,
                      const std::function<void(const std::string&)>& take) {
  std::string key;
  int64_t job = 0;
  Sealed row;
  auto prepared =
      (tables_.Sql().prepare << fmt::format(
           "SELECT CAST({} AS TEXT) AS row_key, {}, body, checksum FROM {} WHERE {}", table_.key,
           table_.part_of_job == nullptr ? "0" : "job", table_.name, condition),
       soci::into(key), soci::into(job), soci::into(row.body), soci::into(row.checksum));
  for (const std::string& text : texts) prepared, soci::use(text);
  soci::statement select(prepared);
  int rows = 0;
  for (select.execute(); select.fetch(); ++rows) {
    record.Clear();
    if (row.Open(record, table_.encoding)) {
      take(key);
    } else if (table_.part_of_job != nullptr) {
      DamageOf(job);
    } else {
      tables_.Note(
          {0, fmt::format("the row of {} with the {} {}", table_.name, table_.key, Quote(key))});
    }
  }
  return rows;
}

std::optional<Sealed> SealedRows::OfJob(int64_t job) {
  Sealed row;
  tables_.Sql() << fmt::format("SELECT body, checksum FROM {} WHERE job = {}", table_.name, job),
      soci::into(row.body), soci::into(row.checksum);
  return tables_.Sql().got_data() ? std::optional(std::move(row)) : std::nullopt;
}

}  // namespace bench
