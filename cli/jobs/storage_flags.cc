#include "cli/jobs/storage_flags.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "base/folders.h"
#include "base/text.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "proto/work.h"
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

absl::StatusOr<StorageOptions> ReadStorage(const Arguments& arguments, const v1::Work& work,
                                           v1::Settings& settings) {
  ASSIGN_OR_RETURN(const StorageOptions of_flags,
                   StorageOptions::Parse(arguments.List(kStorageOption)));
  // delta-rs-benchmarking has a variable of its own for comparisons.
  const std::string legacy = arguments.command() == "compare" || arguments.command() == "answer"
                                 ? Variable("BENCH_STORAGE_BACKEND")
                                 : "";
  std::string backend = Lowercase(PrintableLine(
      arguments.Has(kStorageBackend) || legacy.empty() ? arguments.Text(kStorageBackend) : legacy));
  const auto remote = std::ranges::find_if(work.tables(), IsUrl);
  if (remote != work.tables().end() && backend == "local") backend = BackendOf(*remote);
  if (backend.empty())
    return BadInput("--table takes a path, or a URL that starts with s3://, gs:// or az://.");
  RETURN_IF_ERROR(ReadShaping(arguments, settings));
  if (backend == "local") {
    if (arguments.HasFlag(kStorageOption))
      Say("--storage-option is ignored: without a --storage-backend, the tables are on this "
          "machine.");
    if (!arguments.Has(kStorageLatency) && !arguments.Has(kStorageBandwidth))
      return StorageOptions();
    if (arguments.HasFlag(kStorageBackend))
      return BadInput("a local disk can't be slowed. Leave --storage-backend out, to get a store.");
    settings.set_storage_backend("s3");
    settings.set_starts_store(true);
    return StorageOptions();
  }
  ASSIGN_OR_RETURN(StorageOptions all, StorageOptions::Parse({Variable("BENCH_STORAGE_OPTIONS")}));
  if (const std::string azurite = Variable("AZURITE_BLOB_STORAGE_URL");
      backend == "azure" && !azurite.empty())
    all.Set("AZURITE_BLOB_STORAGE_URL", azurite);
  all.Add(of_flags);
  if (!UsesSharedController(arguments)) all.AddUsualVariables(backend);
  if (remote != work.tables().end() && all.Find({"table_root"}).empty()) {
    all.Set("table_root", remote->substr(0, remote->find('/', remote->find("://") + 3)));
    settings.set_store_is_read_only(true);
  }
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
