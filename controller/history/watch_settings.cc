#include "controller/history/watch_settings.h"

#include "base/text.h"
#include "flags/measuring.h"

namespace bench {

absl::StatusOr<WatchSettings> WatchSettings::Read(const Arguments& file, const Option& section) {
  using enum Option::Kind;
  const Option projects{.names = "projects", .fallback = "delta-rs", .kind = kRepeated};
  const Option poll_interval{.names = "poll_interval", .fallback = "1m"};
  const Option max_behind{.names = "max_behind", .fallback = "5"};
  const Option bisect{.names = "bisect", .kind = kSwitch};
  const Option explain{.names = "explain", .kind = kSwitch};
  const Option large_at{.names = "large_at", .fallback = "02:00"};
  const Option large_budget{.names = "large_budget", .fallback = "3h"};
  const Option suite{.names = "suite", .fallback = "all"};
  ASSIGN_OR_RETURN(
      const Arguments keys,
      file.Section(section,
                   {projects, poll_interval, max_behind, bisect, explain, large_at, large_budget,
                    suite, options::kScale, options::kNoiseThreshold, options::kMargin,
                    options::kMaxPairs, options::kBudget, options::kTimeout}));
  WatchSettings settings{.projects = keys.Words(projects)};
  ASSIGN_OR_RETURN(settings.poll_seconds, keys.Seconds(poll_interval, 0.2));
  ASSIGN_OR_RETURN(settings.max_behind, keys.Count(max_behind, 1, 100000));
  ASSIGN_OR_RETURN(settings.bisects, keys.IsOn(bisect));
  if (keys.Has(explain)) {
    ASSIGN_OR_RETURN(settings.explains, keys.IsOn(explain));
  }
  if (absl::Time time; absl::ParseTime("%H:%M", keys.Text(large_at), &time, nullptr)) {
    settings.night_start = time - absl::UnixEpoch();
  } else if (Lowercase(keys.Text(large_at)) != "never") {
    return keys.Refuse(large_at, "a time of day in UTC, such as 02:00, or never");
  }
  ASSIGN_OR_RETURN(settings.large_budget_seconds, keys.Seconds(large_budget, 1));
  ASSIGN_OR_RETURN(settings.job, ReadMeasuring(keys));
  if (!settings.job.has_margin()) settings.job.set_margin(settings.job.noise_threshold());
  // Its ratios are multiplied, so a bias from stopping early would add up.
  settings.job.set_settles_both_ways(true);
  settings.job.set_suite(Lowercase(PrintableLine(keys.Text(suite))));
  return settings;
}

}  // namespace bench
