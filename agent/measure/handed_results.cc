#include "agent/measure/handed_results.h"

#include <algorithm>

#include "analysis/results.h"
#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kMostBytesOfRows = 256 * kMiB;
// Floats can make every step's result another. Then the first few count, and the last.
constexpr size_t kMostDistinctResults = 8;

absl::StatusOr<HandedResult> TakeResult(const StatedResult& stated, const fs::path& scratch) {
  HandedResult taken{stated.hash.value_or("")};
  if (stated.rows.empty()) return taken;
  ASSIGN_OR_RETURN(taken.folder, TemporaryFolder::Create(scratch.parent_path()));
  // Moved first, so that what is looked at is what will be read.
  std::error_code error;
  fs::rename(scratch / stated.rows, taken.rows(), error);
  if (error || !fs::is_regular_file(fs::symlink_status(taken.rows(), error))) {
    return Failure("named {} for its rows, which is no plain file in $BENCH_SCRATCH.",
                   Quote(stated.rows));
  }
  const uintmax_t bytes = fs::file_size(taken.rows(), error);
  if (bytes > kMostBytesOfRows) {
    return Failure("handed over rows beyond the limit of {} MiB. Give only a hash of so many.",
                   kMostBytesOfRows / kMiB);
  }
  if (stated.hash) return taken;
  const absl::StatusOr<std::string> hash = Sha256OfFile(taken.rows());
  if (!hash.ok()) return Failure("handed over rows that can't be read.");
  taken.hash = bytes == 0 ? kEmptyResult : *hash;
  return taken;
}

}  // namespace

absl::Status HandedResults::Add(const Answer& answer, const fs::path& scratch) {
  has_latest = answer.result.is_given();
  if (!has_latest) return absl::OkStatus();
  ++count;
  may_vary = answer.may_vary;
  traits = answer.traits;
  if (answer.right.is_given() && (!right || !right->folder)) {
    ASSIGN_OR_RETURN(right, TakeResult(answer.right, scratch));
  }
  ASSIGN_OR_RETURN(HandedResult taken, TakeResult(answer.result, scratch));
  const auto same = std::ranges::find(distinct, taken.hash, &HandedResult::hash);
  if (same == distinct.end()) {
    if (distinct.size() == kMostDistinctResults) distinct.pop_back();
    distinct.push_back(std::move(taken));
  } else if (!same->folder) {
    *same = std::move(taken);
  }
  return absl::OkStatus();
}

}  // namespace bench
