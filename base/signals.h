#pragma once

namespace bench {

// From now on SIGINT, SIGTERM and SIGHUP only set `StopRequested`, so that the program can clean
// up, and a closed pipe is an error, not a signal.
void CatchStopSignals();
bool StopRequested();

}  // namespace bench
