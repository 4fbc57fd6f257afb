#include <nlohmann/json.hpp>

#include "base/address.h"
#include "base/http_client.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "proto/history.grpc.pb.h"

namespace bench {
namespace {

const Option kHttp{"--http", "HOST:PORT", "A loopback address", "127.0.0.1:7480"};

absl::StatusOr<int> Serve(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const Address address, Address::Read(arguments, kHttp));
  const std::string url = "http://" + address.Text() + "/";
  if (!Origin::Of(url).value_or(Origin()).IsLoopback())
    return arguments.Refuse(kHttp, "a loopback address");
  v1::history::PagesRequest request;
  request.set_host(address.host);
  request.set_port(address.port);
  const auto announce = [&](const v1::Nothing& /*begun*/) {
    return output.Confirm("The pages are at " + url + " until Ctrl-C.", {{"url", url}}).status();
  };
  ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  RETURN_IF_ERROR(
      connection->Repeat(Connection::Patience::kLasting, [&](Call& call, const auto& channel) {
        return ReadAll(*connection, call,
                       v1::history::History::Stub(channel).ServePages(call.context(), request),
                       announce);
      }));
  return 0;
}

}  // namespace

CliCommand ServeCommand() {
  return {{"serve",
           "Show this machine's own jobs and history in a browser",
           {kHttp, options::kFormat},
           "  benchctl serve"},
          Serve};
}

}  // namespace bench
