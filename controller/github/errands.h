#pragma once

#include "controller/github/context.h"

namespace bench::github {

// Carries out `cancel benchmark` or `show benchmark queue`.
absl::Status RunErrand(const Context& context, const record::Errand& errand);

}  // namespace bench::github
