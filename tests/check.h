// Helpers that all unit tests share.
#pragma once

#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

#include "base/status.h"

namespace bench {

// GoogleTest reports an exception as the test's failure.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename Value>
Value Must(absl::StatusOr<Value> result) {
  Must(result.status());
  return *std::move(result);
}

template <typename Proto>
Proto FromText(const std::string& text) {
  Proto message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error(text);
  return message;
}

}  // namespace bench
