// Results that another CI has measured, and sends over HTTP (docs/history.md).
#pragma once

#include "controller/archive/imports.h"

namespace bench::archive {

struct SentResults {
  std::string project;
  std::string sender;  // The name of its token.
  std::string key;     // If it is empty, the content is the key.
  // Of a pair file, which does not say what it compares.
  std::string base;
  std::string candidate;
  const std::string& text;  // A result file or a pair file.
};

// A repeat stores nothing. A known key with other content is AlreadyExists.
absl::StatusOr<Receipt> StoreSent(Store& store, const SentResults& sent, absl::Time now);

}  // namespace bench::archive
