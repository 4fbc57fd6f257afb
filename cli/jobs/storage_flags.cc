#include "cli/jobs/storage_flags.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "base/folders.h"
#include "base/text.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "security/object_store/access.h"

namespace bench {
namespace {

using namespace options;

absl::Status ReadShaping(const Arguments& arguments, v1::Settings& settings) {
  if (arguments.Has(kStorageLatency)) {
    ASSIGN_OR_RETURN(const double latency, arguments.Seconds(kStorageLatency, 0));
    const bool has_unit = Lowercase(Trim(arguments.Text(kStorageLatency))).ends_with('s');
    if (latency > 10 || (latency > 0 && !has_unit))
      return arguments.Refuse(kStorageLatency, "up to 10s, with a unit, such as 20ms");
    settings.set_storage_latency_seconds(latency);
  }
  if (!arguments.Has(kStorageBandwidth)) return absl::OkStatus();
  const std::string text = Lowercase(arguments.Text(kStorageBandwidth));
  double megabytes = 0;
  const bool is_megabits = arguments.Text(kStorageBandwidth).find("Mb") != std::string::npos;
  if (!is_megabits &&
      absl::SimpleAtod(absl::StripSuffix(absl::StripSuffix(text, "/s"), "mb"), &megabytes) &&
      megabytes >= 0.001 && megabytes <= 1e6) {
    settings.set_storage_bytes_per_second(1e6 * megabytes);
    return absl::OkStatus();
  }
  return arguments.Refuse(kStorageBandwidth, "megabytes a second, such as 50MB/s");
}

}  // namespace

absl::StatusOr<StorageOptions> ReadStorage(const Arguments& arguments, v1::Settings& settings) {
  ASSIGN_OR_RETURN(const StorageOptions of_flags,
                   StorageOptions::Parse(arguments.List(kStorageOption)));
  // delta-rs-benchmarking has a variable of its own for comparisons.
  const std::string legacy =
      arguments.command() == "compare" ? Variable("BENCH_STORAGE_BACKEND") : "";
  const std::string backend = Lowercase(PrintableLine(
      arguments.Has(kStorageBackend) || legacy.empty() ? arguments.Text(kStorageBackend) : legacy));
  if (backend == "local") {
    if (arguments.HasFlag(kStorageOption))
      Say("--storage-option is ignored: without a --storage-backend, the tables are on local "
          "disk.");
    if (!arguments.Has(kStorageLatency) && !arguments.Has(kStorageBandwidth))
      return StorageOptions();
    return BadInput("--storage-latency and --storage-bandwidth need a --storage-backend.");
  }
  ASSIGN_OR_RETURN(StorageOptions all, StorageOptions::Parse({Variable("BENCH_STORAGE_OPTIONS")}));
  if (const std::string azurite = Variable("AZURITE_BLOB_STORAGE_URL");
      backend == "azure" && !azurite.empty())
    all.Set("AZURITE_BLOB_STORAGE_URL", azurite);
  all.Add(of_flags);
  RETURN_IF_ERROR(ReadShaping(arguments, settings));
  settings.set_storage_backend(backend);
  for (const std::string& line : all.Public().Lines()) settings.add_storage_options(line);
  if (UsesSharedController(arguments)) {
    RETURN_IF_ERROR(all.RefuseCredentials(
        "A shared controller takes none: put it under `storage:` in agent.yaml."));
    return StorageOptions();
  }
  RETURN_IF_ERROR(all.InlineKeyFile());
  RETURN_IF_ERROR(StoreAccess::Read(backend, all).status());
  return all.Credentials();
}

}  // namespace bench
