#include <malloc.h>

#include "base/signals.h"
#include "controller/archive/query_process.h"
#include "controller/embedded_controller.h"
#include "controller/shared_controller.h"

namespace bench {
namespace {

absl::Status Main(int argc, char** argv) {
  ASSIGN_OR_RETURN(const auto settings, ControllerSettings::Read(argc, argv));
  if (!settings) return absl::OkStatus();
  CatchStopSignals();
  return settings->is_embedded ? RunEmbeddedController() : RunSharedController(*settings);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == bench::archive::kQueryProcessFlag)
    return bench::archive::QueryProcessMain();
  // Else each thread that has written a batch of the archive keeps that much in a heap of its own.
  mallopt(M_ARENA_MAX, 2);
  return bench::ExitStatus("bench-controller", bench::Main(argc, argv));
}
