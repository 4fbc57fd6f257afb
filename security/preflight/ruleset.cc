#include "security/preflight/ruleset.h"

#include <absl/strings/numbers.h>

#include "base/digest.h"
#include "base/folders.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace bench {

fs::path Ruleset::Helper() { return ProgramFolder() / "bench-nft-reader"; }

absl::StatusOr<Ruleset> Ruleset::Read() {
  ASSIGN_OR_RETURN(const Completed done, Run({{Helper()}}));
  const std::string_view output = done.output;
  const size_t line_end = output.find('\n');
  const std::vector<std::string> head = Split(output.substr(0, line_end), ' ');
  const std::string_view listings = output.substr(line_end + 1);
  Ruleset ruleset;
  size_t length = 0;
  if (!done.succeeded() || head.size() != 2 || !absl::SimpleAtoi(head[0], &ruleset.generation) ||
      !absl::SimpleAtoi(head[1], &length) || length > listings.size()) {
    return Failure("bench-nft-reader {}: {}", DescribeExit(done.wait_status),
                   Shorten(PrintableLine(Trim(done.errors)), 300));
  }
  ruleset.sha256 = Sha256(listings.substr(0, length));
  ruleset.stateless_sha256 = Sha256(listings.substr(length));
  return ruleset;
}

}  // namespace bench
