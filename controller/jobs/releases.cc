#include "controller/jobs/releases.h"

#include <cstring>

#include "base/digest.h"
#include "base/pause.h"
#include "base/text.h"
#include "base/versions.h"
#include "security/sandbox/script.h"

namespace bench {
namespace {

constexpr double kResolveTimeoutSeconds = 600;
constexpr size_t kMaxVersions = 100000;

struct Listing {
  std::vector<std::string> refs;
  std::string digest;  // Of the release that was asked for, if there is one.
};

absl::StatusOr<Listing> Resolve(const std::string& kind, const v1::Side& side,
                                const Commands& commands, const v1::Settings& settings,
                                const Cancelled& cancelled) {
  const bool isolated = !settings.no_sandbox();
  Sandbox sandbox{.isolated = isolated, .network = true};
  sandbox.variables["BENCH_VERSION"] = side.version();
  if (!commands.files.empty()) sandbox.folders.push_back({"BENCH_FILES", commands.files});
  if (isolated) RETURN_IF_ERROR(CheckSandbox());
  if (!commands.recipe.toolchain().empty()) {
    ASSIGN_OR_RETURN(sandbox.toolchains,
                     FindToolchains(commands.recipe.toolchain(), commands.files, cancelled));
  }

  Listing listing;
  std::vector<std::string>& known = listing.refs;
  const Script script{"looking up " + side.ref(),
                      commands.resolve,
                      {},
                      std::min(kResolveTimeoutSeconds, settings.step_timeout_seconds())};
  RETURN_IF_ERROR(RunScript(sandbox, script, cancelled, [&](const SandboxedProcess::Line& line) {
    const std::vector<std::string> words = Split(PrintableLine(line.text), ' ');
    if (line.is_error || words.empty() || known.size() == kMaxVersions) return absl::OkStatus();
    known.push_back(kind + ":" + words[0]);
    if (words[0] == side.version() && words.size() > 1) listing.digest = words[1];
    return absl::OkStatus();
  }));
  return listing;
}

absl::StatusOr<std::string> LookUp(const std::string& kind, const v1::Side& side,
                                   const Commands& commands, const v1::Settings& settings,
                                   const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const Listing listing, Resolve(kind, side, commands, settings, cancelled));
  if (!listing.digest.empty()) return listing.digest;
  return BadInput("unknown ref {}: there is no such release.{}", Quote(side.ref()),
                  Suggestion(side.ref(), listing.refs));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReleasesAfter(const std::string& kind,
                                                       const v1::Side& first, const v1::Side& last,
                                                       const Commands& commands,
                                                       const v1::Settings& settings,
                                                       const Cancelled& cancelled) {
  if (IsOlderVersion(last.ref(), first.ref()))
    return BadInput("{} is newer than {}. Name the older one first.", Quote(first.ref()),
                    Quote(last.ref()));
  if (commands.resolve.empty())
    return BadInput("the profile has no `resolve` to list its {} releases.", Quote(kind));
  // For a version that it does not know, `resolve` prints those that it does.
  v1::Side unknown;
  unknown.set_ref("the releases");
  unknown.set_version("unknown");
  ASSIGN_OR_RETURN(Listing listing, Resolve(kind, unknown, commands, settings, cancelled));
  std::erase_if(listing.refs, [&](const std::string& ref) {
    const bool is_final =
        ref.find_first_not_of("0123456789.", kind.size() + 1) == std::string::npos;
    return !is_final || !IsOlderVersion(first.ref(), ref) || !IsOlderVersion(ref, last.ref());
  });
  std::ranges::sort(listing.refs, IsOlderVersion);
  if (last.ref() != first.ref()) listing.refs.push_back(last.ref());
  return listing.refs;
}

absl::StatusOr<v1::Side> PinRelease(const std::string& kind, const std::string& version,
                                    const Commands& commands, const v1::Settings& settings,
                                    Store& store, const Cancelled& cancelled) {
  v1::Side side;
  if (version.empty() || PrintableLine(version) != version) {
    return BadInput("the ref {} needs a version after the colon.", Quote(kind + ":" + version));
  }
  side.set_ref(kind + ":" + version);
  side.set_version(version);
  side.set_trusted(true);
  if (commands.resolve.empty()) return side;

  const std::string name = side.ref() + " " + ContentKey({commands.files, commands.resolve});
  ASSIGN_OR_RETURN(*side.mutable_commit(), store.Get([&](Tables& tables) {
    return tables.FindRelease(name).value_or("");
  }));
  if (!side.commit().empty()) return side;
  absl::StatusOr<std::string> digest = LookUp(kind, side, commands, settings, cancelled);
  for (int tried = 1;
       tried < settings.fetch_attempts() && absl::IsFailedPrecondition(digest.status()); ++tried) {
    RETURN_IF_ERROR(Pause(settings.fetch_retry_delay_seconds(), cancelled));
    digest = LookUp(kind, side, commands, settings, cancelled);
  }
  ASSIGN_OR_RETURN(*side.mutable_commit(), std::move(digest));
  RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
    tables.AddRelease(name, side.commit());
    return absl::OkStatus();
  }));
  return side;
}

}  // namespace bench
