#include <nlohmann/json.hpp>

#include "base/address.h"
#include "base/http_client.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/history_client.h"

namespace bench {
namespace {

const Option kPagesAddress{"--http", "HOST:PORT", "The loopback address to serve the pages at",
                           "127.0.0.1:7480"};

absl::StatusOr<int> Serve(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const Address address, arguments.HostAndPort(kPagesAddress));
  const std::string url = "http://" + address.Text() + "/";
  if (!Origin::Of(url).value_or(Origin()).IsLoopback())
    return arguments.Refuse(kPagesAddress, "a loopback address");
  v1::history::PagesRequest request;
  request.set_host(address.host);
  request.set_port(address.port);
  const auto announce = [&] {
    return output.Confirm("The pages are at " + url + " until Ctrl-C.", {{"url", url}}).status();
  };
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  RETURN_IF_ERROR(HistoryClient(session).ServePages(request, announce));
  return 0;
}

}  // namespace

CliCommand ServeCommand() {
  return {{"serve",
           "Show this machine's own jobs and history in a browser",
           {kPagesAddress, options::kFormat},
           "  benchctl serve"},
          Serve};
}

}  // namespace bench
