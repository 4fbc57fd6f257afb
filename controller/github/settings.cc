#include "controller/github/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "base/http_client.h"
#include "base/text.h"
#include "flags/measuring.h"
#include "security/object_store/options.h"
#include "security/pki/signature.h"

namespace bench::github {
namespace {

using enum Option::Kind;

const Option kApiUrl{.names = "api_url", .fallback = "https://api.github.com"};
const Option kRepository{.names = "repository"};
const Option kProject{.names = "project", .fallback = "delta-rs"};
const Option kWebhook{.names = "webhook"};
const Option kWebhookSecretFile{.names = "webhook_secret_file"};
const Option kTokenFile{.names = "token_file"};
const Option kAppId{.names = "app_id"};
const Option kPrivateKeyFile{.names = "private_key_file"};
const Option kPollInterval{.names = "poll_interval", .fallback = "20s"};
const Option kCheck{.names = "check", .fallback = "advisory"};
const Option kExplain{.names = "explain", .kind = kSwitch};
const Option kAnnounce{.names = "announce", .kind = kSwitch};
const Option kStorageBackend{
    .names = "storage_backend", .fallback = "local", .variable = "BENCH_STORAGE_BACKEND"};
const Option kStorageOptions{
    .names = "storage_options", .variable = "BENCH_STORAGE_OPTIONS", .kind = kRepeated};

absl::Status ReadWebhook(const Arguments& arguments, Settings& settings) {
  ASSIGN_OR_RETURN(const bool is_on, arguments.IsOn(kWebhook));
  if (arguments.Has(kWebhook) && !is_on) return absl::OkStatus();
  const absl::StatusOr<fs::path> file = arguments.Path(kWebhookSecretFile);
  if (!file.ok()) {
    return BadInput(
        "{} Without a secret, anyone could send commands. To poll only, set `webhook: false`.",
        Message(file.status()));
  }
  ASSIGN_OR_RETURN(settings.webhook_secret, ReadSecret(*file));
  return absl::OkStatus();
}

absl::Status ReadCredentials(const Arguments& arguments, Settings& settings) {
  const bool is_app = arguments.Has(kAppId) || arguments.Has(kPrivateKeyFile);
  if (is_app == arguments.Has(kTokenFile)) {
    return BadInput("`github:` needs either token_file, or app_id and private_key_file.");
  }
  if (!is_app) {
    ASSIGN_OR_RETURN(settings.token_file, arguments.Path(kTokenFile));
    return ReadToken(settings.token_file).status();
  }
  settings.app_id = arguments.Text(kAppId);
  if (!IsMadeOf(settings.app_id, ".")) return arguments.Refuse(kAppId, "the App's id");
  ASSIGN_OR_RETURN(const fs::path file, arguments.Path(kPrivateKeyFile));
  ASSIGN_OR_RETURN(settings.private_key, ReadSecret(file));
  constexpr size_t kShortestRsaSignature = 256;
  if (Sign(settings.private_key, "").value_or("").size() >= kShortestRsaSignature)
    return absl::OkStatus();
  return BadInput("{} is not an RSA key. Use the .pem file that GitHub made for the App.",
                  file.string());
}

absl::Status ReadStorage(const Arguments& arguments, v1::Settings& job) {
  const std::string backend = Lowercase(PrintableLine(Trim(arguments.Text(kStorageBackend))));
  if (backend != "local") job.set_storage_backend(backend);
  ASSIGN_OR_RETURN(const StorageOptions storage,
                   StorageOptions::Parse(arguments.List(kStorageOptions)));
  RETURN_IF_ERROR(
      storage.RefuseCredentials("A report would show it: put it under `storage:` in agent.yaml."));
  for (const std::string& line : storage.Lines()) job.add_storage_options(line);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadBaseUrl(const Arguments& arguments, const Option& option) {
  std::string url = arguments.Text(option);
  url.erase(url.find_last_not_of('/') + 1);
  // It goes into Markdown as it is. The refusal doesn't quote it, since it may hold a password.
  if (IsMadeOf(url, ":/.-_~%[]") && Origin::Of(url)) return url;
  return BadInput("{} must be a URL such as https://example.org/path, with no password or query.",
                  option.names);
}

absl::StatusOr<std::string> ReadToken(const fs::path& file) {
  ASSIGN_OR_RETURN(std::string token, ReadSecret(file));
  if (std::ranges::all_of(token, absl::ascii_isgraph)) return token;
  return BadInput("{} must hold the token alone, on one line.", file.string());
}

absl::StatusOr<Settings> Settings::Read(const Arguments& file, const Option& section) {
  ASSIGN_OR_RETURN(const Arguments arguments, file.Section(section, {kApiUrl,
                                                                     kRepository,
                                                                     kProject,
                                                                     kWebhook,
                                                                     kWebhookSecretFile,
                                                                     kTokenFile,
                                                                     kAppId,
                                                                     kPrivateKeyFile,
                                                                     kPollInterval,
                                                                     kCheck,
                                                                     kExplain,
                                                                     kStorageBackend,
                                                                     kStorageOptions,
                                                                     options::kScale,
                                                                     options::kNoiseThreshold,
                                                                     options::kMargin,
                                                                     options::kMaxPairs,
                                                                     options::kBudget,
                                                                     options::kTimeout,
                                                                     options::kRunners,
                                                                     kAnnounce}));
  Settings settings;
  ASSIGN_OR_RETURN(settings.api_url, ReadBaseUrl(arguments, kApiUrl));
  if (!Origin::Of(settings.api_url)->IsFitForSecrets())
    return arguments.Refuse(kApiUrl, "an https URL, since the token goes there");
  settings.repository = arguments.Text(kRepository);
  const std::vector<std::string> parts = absl::StrSplit(settings.repository, '/');
  if (parts.size() != 2 || !IsMadeOf(parts[0], "-_") || !IsMadeOf(parts[1], "-_.")) {
    return arguments.Refuse(kRepository, "OWNER/NAME, such as delta-io/delta-rs");
  }
  settings.project.set_project(arguments.Text(kProject));
  RETURN_IF_ERROR(ReadWebhook(arguments, settings));
  RETURN_IF_ERROR(ReadCredentials(arguments, settings));
  ASSIGN_OR_RETURN(settings.poll_seconds, arguments.Seconds(kPollInterval, 0.2));
  ASSIGN_OR_RETURN(const std::string check, arguments.Choice(kCheck, {"advisory", "blocking"}));
  settings.is_blocking = check == "blocking";
  if (arguments.Has(kExplain)) {
    ASSIGN_OR_RETURN(settings.explains, arguments.IsOn(kExplain));
  }
  ASSIGN_OR_RETURN(settings.announces, arguments.IsOn(kAnnounce));
  ASSIGN_OR_RETURN(settings.job, ReadMeasuring(arguments));
  settings.job.set_suite("all");
  settings.job.set_affected(true);
  RETURN_IF_ERROR(ReadStorage(arguments, settings.job));
  return settings;
}

}  // namespace bench::github
