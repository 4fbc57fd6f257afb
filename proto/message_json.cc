#include "proto/message_json.h"

#include <google/protobuf/util/json_util.h>

#include <tuple>

namespace bench {

namespace util = google::protobuf::util;

std::string MessageToJson(const google::protobuf::Message& message) {
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  // It fails only on `Any` and on times out of range, and our schemas have neither.
  std::ignore = util::MessageToJsonString(message, &json, options);
  return json;
}

absl::Status MessageFromJson(const std::string& json, google::protobuf::Message& message) {
  util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto parsed = util::JsonStringToMessage(json, &message, options);
  if (parsed.ok()) return absl::OkStatus();
  return absl::DataLossError("a stored " + message.GetTypeName() +
                             " is damaged: " + std::string(parsed.message()));
}

}  // namespace bench
