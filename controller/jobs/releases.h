#pragma once

#include "controller/jobs/profile.h"
#include "controller/store/store.h"

namespace bench {

// Pins a ref such as `pypi:1.5.0` to the digest that the profile's `resolve` gives for it. The
// answer is stored, so each release is looked up once. Fills in all but the recipe.
absl::StatusOr<v1::Side> PinRelease(const std::string& kind, const std::string& version,
                                    const Steps& steps, const v1::Settings& settings, Store& store,
                                    const Cancelled& cancelled);

}  // namespace bench
