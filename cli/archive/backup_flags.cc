#include "cli/archive/backup_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "base/folders.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/progress.h"

namespace bench {
namespace {

// A day or a minute stands for its last instant. Without a zone it is UTC, as in the listing.
std::optional<absl::Time> ParseEndOf(std::string_view typed) {
  const std::string text = absl::StrReplaceAll(absl::AsciiStrToUpper(std::string(Trim(typed))),
                                               {{" UTC", "Z"}, {" ", "T"}});
  const std::map<std::string, absl::Duration> spans = {
      {"%E4Y-%m-%d", absl::Hours(24)},
      {"%E4Y-%m-%dT%H:%M", absl::Minutes(1)},
      {"%E4Y-%m-%dT%H:%M:%E*S", absl::Microseconds(1)}};
  for (const auto& [format, span] : spans) {
    for (const char* zone : {"", "%Ez"}) {
      absl::Time start;
      if (absl::ParseTime(format + zone, text, absl::UTCTimeZone(), &start, nullptr))
        return start + span - absl::Microseconds(1);
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<BackupSource> ReadBackupSource(const Arguments& arguments, const Option& place) {
  BackupSource source{.place = arguments.Text(place),
                      .say = [](std::string_view line) { Say(line); }};
  if (!source.is_bucket()) {
    if (!arguments.Has(options::kAt)) return source;
    return BadInput("--at chooses among the backups in a bucket. Name s3://BUCKET/FOLDER.");
  }
  if (arguments.Has(options::kAt)) {
    source.at = ParseEndOf(arguments.Text(options::kAt));
    if (!source.at)
      return arguments.Refuse(options::kAt, "a time such as 2026-03-01 or 2026-03-01T04:00:00Z");
  }
  std::vector<std::string> lines = arguments.List(options::kStorageOption);
  lines.insert(lines.begin(), Variable("BENCH_STORAGE_OPTIONS"));
  ASSIGN_OR_RETURN(source.options, StorageOptions::Parse(lines));
  return source;
}

}  // namespace bench
