// A differential flame graph. A frame is as wide as the larger of its two sides' costs, so that
// what has gone shows too. A pattern and an arrow, and not only a colour, tell how it changed.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "proto/events.pb.h"

namespace bench {

// For flame.svg. `stacks` come from ReadStacks, and `id` differs among the graphs of a page.
nlohmann::json FlameValues(const v1::Stacks& stacks, const v1::Explanation& explanation, int id);

// As a file of its own, with its script.
std::string FlameGraph(const v1::Stacks& stacks, const v1::Explanation& explanation);

}  // namespace bench
