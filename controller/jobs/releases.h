#pragma once

#include "controller/jobs/profile.h"
#include "controller/store/store.h"

namespace bench {

// Pins a ref such as `pypi:1.5.0` to the digest that the profile's `resolve` gives for it. The
// answer is stored, so each release is looked up once. Fills in all but the recipe.
absl::StatusOr<v1::Side> PinRelease(const std::string& kind, const std::string& version,
                                    const Commands& commands, const v1::Settings& settings,
                                    Store& store, const Cancelled& cancelled);

// The refs after `first` and up to `last`, in the order of their versions, without pre-releases.
absl::StatusOr<std::vector<std::string>> ReleasesAfter(const std::string& kind,
                                                       const v1::Side& first, const v1::Side& last,
                                                       const Commands& commands,
                                                       const v1::Settings& settings,
                                                       const Cancelled& cancelled);

}  // namespace bench
