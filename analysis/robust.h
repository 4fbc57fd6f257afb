// Summaries that a few wild values do not move. None takes an empty list.
#pragma once

#include <vector>

namespace bench {

// The one that they do move, for where they count.
double Mean(const std::vector<double>& values);
double Median(std::vector<double> values);
// Without about a fifth of the values at each end.
double TrimmedMean(std::vector<double> values);
// The standard deviation, from the median distance between two values. Needs two values.
double RobustDeviation(const std::vector<double>& values);

}  // namespace bench
