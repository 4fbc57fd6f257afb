#include "agent/build/cache.h"

#include "base/folders.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "flags/cache.h"
#include "report/document.h"
#include "report/json_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

const Option kKeepCache{"--keep-gb", "GB", "Keep this much of what was used last", "0"};

absl::StatusOr<fs::path> CacheFolder(const Arguments& arguments) {
  if (!arguments.Has(kCacheDir)) {
    ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
    return folders.cache;
  }
  ASSIGN_OR_RETURN(fs::path folder, arguments.Path(kCacheDir));
  if (Exists(folder / "agent.lock") || Exists(folder / "v1/lock")) return folder;
  return arguments.Refuse(kCacheDir,
                          "a runner's cache, as the first line of its agent's log names it");
}

int64_t CachedBytes(const fs::path& folder) {
  uint64_t bytes = 0;
  for (const auto& [kind, usage] : Cache::Measure(folder)) bytes += usage.bytes;
  return static_cast<int64_t>(bytes);
}

absl::StatusOr<int> ShowCache(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const fs::path folder, CacheFolder(arguments));
  ASSIGN_OR_RETURN(const int64_t max_bytes, arguments.Gigabytes(kMaxCache, 0));
  const int64_t bytes = CachedBytes(folder);
  nlohmann::ordered_json json = {{"folder", Printable(folder.string())},
                                 {"bytes", bytes},
                                 {"max_bytes", max_bytes},
                                 {"kinds", nlohmann::ordered_json::object()}};
  Section kinds{.table = {{"Kind", "Entries", "Size"}, "lrr"}};
  for (const auto& [kind, usage] : Cache::Measure(folder)) {
    json["kinds"][Printable(kind)] = {{"entries", usage.entries}, {"bytes", usage.bytes}};
    kinds.table.rows.push_back(
        {Literal(kind), std::to_string(usage.entries), Size(static_cast<int64_t>(usage.bytes))});
  }
  Document document{fmt::format("The cache in {} holds {}, and its cap is {}.",
                                Literal(folder.string()), Size(bytes), Size(max_bytes))};
  if (!kinds.table.rows.empty()) document.sections.push_back(std::move(kinds));
  RETURN_IF_ERROR(Print(output.is_json() ? Dump(json) : Render(document, output.render_options())));
  return 0;
}

absl::StatusOr<int> PruneCache(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const fs::path folder, CacheFolder(arguments));
  ASSIGN_OR_RETURN(const uint64_t kept_bytes, arguments.Gigabytes(kKeepCache, 0));
  const int64_t before = CachedBytes(folder);
  RETURN_IF_ERROR(Cache::Prune(folder, {.max_bytes = kept_bytes}).status());
  const int64_t after = CachedBytes(folder);
  return output.Confirm(
      fmt::format("Removed {}. The cache now holds {}.", Size(before - after), Size(after)),
      {{"removed_bytes", before - after}, {"bytes", after}});
}

}  // namespace

std::vector<CliCommand> CacheCommands() {
  using options::kFormat;
  return {{{"cache", "Show or empty this machine's cached builds", {}, "  benchctl cache status"}},
          {{"cache status",
            "Show what it holds, and its cap",
            {kCacheDir, kMaxCache, kFormat},
            "  benchctl cache status"},
           ShowCache},
          {{"cache prune",
            "Remove builds and fixtures, which can be made again",
            {kKeepCache, kCacheDir, kFormat},
            "  benchctl cache prune\n  benchctl cache prune --keep-gb 5"},
           PruneCache}};
}

}  // namespace bench
