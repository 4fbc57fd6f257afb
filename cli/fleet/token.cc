#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/fleet_client.h"
#include "report/queue_report.h"
#include "security/pki/authority.h"

namespace bench {
namespace {

using namespace options;

const Option kReadOnly{
    .names = "--read-only", .help = "It may read the pages, and submit nothing", .kind = kSwitch};

absl::StatusOr<int> AddToken(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  const std::string name = arguments.Text(kName);
  RETURN_IF_ERROR(Authority::CheckName(name));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  const bool read_only = arguments.Has(kReadOnly);
  ASSIGN_OR_RETURN(const std::string token, FleetClient(session).AddToken(name, read_only));
  return output.Confirm(fmt::format("Added the token {}. It is shown only now:\n  {}", name, token),
                        {{"name", name}, {"read_only", read_only}, {"token", token}});
}

absl::StatusOr<int> ListTokens(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::TokenListing listing, FleetClient(session).ListTokens());
  RETURN_IF_ERROR(Print(RenderTokens(listing, output.render_options())));
  return 0;
}

absl::StatusOr<int> RevokeToken(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  const std::string name = arguments.Text(kName);
  RETURN_IF_ERROR(Authority::CheckName(name));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  RETURN_IF_ERROR(FleetClient(session).RevokeToken(name));
  return output.Confirm(fmt::format("The token {} is revoked.", name),
                        {{"name", name}, {"state", "revoked"}});
}

}  // namespace

std::vector<CliCommand> TokenCommands() {
  return {{{"token",
            "Add, list or revoke tokens for the web pages",
            {},
            "  benchctl token add team --read-only --config site/operator.yaml"}},
          {{"token add",
            "Make a token, and print it once",
            {kName, kReadOnly, kFormat},
            "  benchctl token add team --read-only"},
           AddToken},
          {{"token list", "Show the tokens' names and rights", {kFormat}, "  benchctl token list"},
           ListTokens},
          {{"token revoke",
            "Refuse a token, from now on",
            {kName, kFormat},
            "  benchctl token revoke team"},
           RevokeToken}};
}

}  // namespace bench
