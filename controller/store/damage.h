// Rows that can't be read. Whoever meets one notes it, and every listing shows the notes.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "base/status.h"

namespace bench {

class Store;
class Tables;

struct Damage {
  // With the mend.
  std::string Sentence() const;

  int64_t job = 0;  // 0 if the row is no job's.
  std::string row;  // Such as "its report".
};

// Store::Transact turns it into DataLoss. The transaction is still good, so it may be caught
// sooner.
struct DamagedRow : std::runtime_error {
  explicit DamagedRow(const Damage& damage) : std::runtime_error(damage.Sentence()) {}
};

// The notes, within one transaction. These calls throw, as those of Tables do.
class DamageNotes {
 public:
  explicit DamageNotes(Tables& tables) : tables_(tables) {}

  // A job keeps only its first.
  void Add(const Damage& damage);
  // Their sentences, without those of deleted jobs.
  std::vector<std::string> All();
  // Returns whether there were any.
  bool Clear();

 private:
  Tables& tables_;
};

// Reads every row that has a checksum, in short transactions, so that all damage gets noted.
absl::Status InspectRows(Store& store, const Cancelled& cancelled);

}  // namespace bench
