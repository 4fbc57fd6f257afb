#pragma once

namespace bench::launcher {

// Does what `Limits::wants_listener` asks for. Returns whether it could.
bool HandOverListener();

}  // namespace bench::launcher
