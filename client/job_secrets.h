// What a job needs and nobody stores: its hidden variables, and its store's credentials.
#pragma once

#include "base/status.h"
#include "proto/services.pb.h"

namespace bench {

// Of the variables and credentials in `given`, those that the earlier job had and did not store.
// Bad input, which names the flags to pass, if one is missing or would change the job's work.
absl::StatusOr<v1::Secrets> SecretsAgain(const v1::Report& earlier, const v1::Secrets& given,
                                         bool is_embedded);

}  // namespace bench
