#pragma once

#include "controller/store/sealed_rows.h"
#include "proto/github.pb.h"

namespace bench {

// A command may lead to a second order and run, for the Python package. Their id is the comment's
// plus this.
inline constexpr int64_t kPythonIdOffset = int64_t{1} << 60;
inline int64_t CommentOf(int64_t id) { return id % kPythonIdOffset; }

// One repository's records of proto/github.proto, within one transaction. An open record is work to
// do. These calls throw, as those of Tables do.
class GithubRecords {
 public:
  enum class State { kOpen, kClosed };

  GithubRecords(Tables& tables, std::string repository)
      : tables_(tables), repository_(std::move(repository)) {}

  Tables& tables() { return tables_; }

  // Opens it, unless there has ever been one of its id.
  template <typename Record>
  void Add(const Record& record) {
    Insert(record, record.id(), record.pull(), State::kOpen, "NOTHING");
  }
  template <typename Record>
  void Put(const Record& record, State state) {
    Insert(record, record.id(), record.pull(), state,
           "UPDATE SET is_open = excluded.is_open, body = excluded.body, checksum = "
           "excluded.checksum");
  }

  template <typename Record>
  std::optional<Record> Find(int64_t id) {
    std::vector<Record> found = Select<Record>(fmt::format("id = {}", id));
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  }
  template <typename Record>
  bool IsOpen(int64_t id) {
    return !Select<Record>(fmt::format("is_open = 1 AND id = {}", id)).empty();
  }
  // The next few, by id.
  template <typename Record>
  std::vector<Record> OpenAfter(int64_t id) {
    return Select<Record>(fmt::format("is_open = 1 AND id > {} ORDER BY id LIMIT 50", id));
  }
  // The newest first.
  template <typename Record>
  std::vector<Record> OfPull(int64_t pull) {
    return Select<Record>(
        fmt::format("pull = {} ORDER BY id % {} DESC, id DESC", pull, kPythonIdOffset));
  }
  template <typename Record>
  std::vector<Record> Newest(int most) {
    return Select<Record>(
        fmt::format("id > 0 ORDER BY id % {} DESC, id DESC LIMIT {}", kPythonIdOffset, most));
  }

 private:
  using Stored = google::protobuf::Message;

  template <typename Record>
  std::vector<Record> Select(const std::string& condition) {
    return SealedRows(tables_, kGithubRecords)
        .All<Record>("repository = :repository AND kind = :kind AND " + condition,
                     {repository_, Record::descriptor()->name()});
  }
  void Insert(const Stored& record, int64_t id, int64_t pull, State state, const char* on_conflict);

  Tables& tables_;
  std::string repository_;
};

}  // namespace bench
