// Messages as stored: JSON text, which every database takes and any person can read.
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <string>

namespace bench {

std::string MessageToJson(const google::protobuf::Message& message);
// Skips fields that it does not know.
absl::Status MessageFromJson(const std::string& json, google::protobuf::Message& message);

}  // namespace bench
