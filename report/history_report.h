// Change points and bisections, for people and for programs.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "proto/history.pb.h"
#include "report/document.h"

namespace bench {

// "is 15% slower", "fails", "takes files_scanned up by 50%".
std::string DescribeShift(const std::string& measure, double ratio);
// "at 1a2b3c4d5e", or "from 1a2b3c4d5e to 6f7a8b9c0d".
std::string DescribePlace(const v1::history::Change& change);

Document LayOutChanges(const v1::history::ChangeListing& listing);
Document LayOutBisection(const v1::history::Bisection& bisection);
nlohmann::ordered_json BisectionJson(const v1::history::Bisection& bisection);

}  // namespace bench
