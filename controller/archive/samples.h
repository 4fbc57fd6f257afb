// Samples as the columns of a result: small, and exact to the bit.
#pragma once

#include <vector>

#include "controller/store/archive_tables.h"

namespace bench::archive {

// Sets the samples, metrics, steps and peaks.
void PackProcesses(const std::vector<const v1::Process*>& processes, stored::Result& result);
// These throw if the columns do not fit each other.
std::vector<v1::Process> UnpackProcesses(const stored::Result& result);

// As a report gives them: the median of each process's median. Nothing without samples.
std::optional<double> TypicalTime(const stored::Result& result);
std::optional<double> TypicalPeak(const stored::Result& result);
std::map<std::string, double> TypicalMetrics(const stored::Result& result);

// Of the columns of a result, as a list of milliseconds.
inline constexpr const char* kSamplesSql =
    "list_transform(samples_us, lambda us, i: (us * 1000 + coalesce(extra_ns[i], 0))::DOUBLE / 1e6 "
    "+ coalesce(extra_ms[i], 0))";

}  // namespace bench::archive
