#include <grpcpp/grpcpp.h>

#include "base/command_line.h"
#include "base/signals.h"
#include "controller/embedded_lifetime.h"
#include "controller/rpc/services.h"
#include "proto/rpc.h"

namespace bench {
namespace {

const Option kEmbedded{.names = "--embedded",
                       .help = "Serve this user on a Unix socket, and end when the queue is empty",
                       .kind = Option::Kind::kSwitch};

absl::Status Serve(const Folders& folders) {
  ASSIGN_OR_RETURN(const auto store, Store::Open(folders.state / "bench.db"));
  Queue queue(*store);
  Submitter submitter(*store, folders.state / "mirrors",
                      ProgramFolder() / "../share/delta-bench/configs/projects");
  EmbeddedLifetime lifetime(folders, queue);
  const ServiceContext context{*store, queue, submitter, [&] { return lifetime.is_stopping(); },
                               [&] { return lifetime.StopIfUnneeded(); }};
  const auto jobs = MakeJobsService(context);
  const auto runners = MakeRunnersService(context);

  ASSIGN_OR_RETURN(const std::string address, folders.ControllerAddress());
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.RegisterService(jobs.get()).RegisterService(runners.get());
  const auto server = builder.BuildAndStart();
  if (server == nullptr) return Failure("cannot listen on a socket in {}", folders.state.string());

  lifetime.Wait();
  lifetime.WaitForAgent();
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2));
  return absl::OkStatus();
}

absl::Status Main(int argc, char** argv) {
  const CommandSyntax syntax{"bench-controller",
                             "Queues jobs and keeps their results. benchctl starts it when needed.",
                             {kEmbedded}};
  ASSIGN_OR_RETURN(const auto arguments, ParseCommandLine(syntax, {}, argc, argv));
  if (!arguments) return absl::OkStatus();
  if (!arguments->Has(kEmbedded))
    return BadInput("benchctl starts this program. Run that instead.");
  CatchStopSignals();
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  return Serve(folders);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::ExitStatus("bench-controller", bench::Main(argc, argv));
}
