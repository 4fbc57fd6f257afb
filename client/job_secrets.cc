#include "client/job_secrets.h"

#include <algorithm>

#include "base/text.h"
#include "proto/work.h"
#include "security/object_store/access.h"

namespace bench {
namespace {

std::string WithItsValueMasked(const std::string& pair) {
  return pair.substr(0, pair.find('=') + 1) + kMaskedValue;
}

absl::Status AddVariablesAgain(const v1::Report& earlier, const v1::Secrets& given,
                               v1::Secrets& secrets) {
  const v1::Work& work = earlier.spec().work();
  std::string missing;
  for (const auto& [flag, stored, offered, kept] :
       {std::tuple("--env", &work.env(), &given.env(), secrets.mutable_env()),
        std::tuple("--base-env", &work.base_env(), &given.base_env(), secrets.mutable_base_env()),
        std::tuple("--candidate-env", &work.candidate_env(), &given.candidate_env(),
                   secrets.mutable_candidate_env())}) {
    for (const std::string& pair : *offered) {
      if (std::ranges::count(*stored, WithItsValueMasked(pair)) > 0) {
        *kept->Add() = pair;
      } else if (std::ranges::count(*stored, pair) == 0) {
        return BadInput(
            "job {} did not have this {}, and its work can't change. Leave it out, or run "
            "`benchctl compare`.",
            earlier.job(), flag);
      }
    }
    for (const std::string& pair : *stored) {
      if (work.has_secrets() && IsMaskedVariable(pair) &&
          std::ranges::count(*kept, pair, WithItsValueMasked) == 0)
        missing += fmt::format(" {} {}=VALUE", flag, pair.substr(0, pair.find('=')));
    }
  }
  if (missing.empty()) return absl::OkStatus();
  return BadInput("job {} had variables whose values are not stored. Pass{} again.", earlier.job(),
                  missing);
}

absl::Status CheckCredentials(const v1::Report& earlier, const v1::Secrets& given) {
  const v1::Settings& settings = earlier.spec().settings();
  std::vector<std::string> lines(given.storage_options().begin(), given.storage_options().end());
  lines.insert(lines.end(), settings.storage_options().begin(), settings.storage_options().end());
  ASSIGN_OR_RETURN(const StorageOptions options, StorageOptions::Parse(lines));
  const absl::Status usable = StoreAccess::Read(settings.storage_backend(), options).status();
  if (usable.ok()) return usable;
  return BadInput("the store's credentials were not kept with job {}, and {}", earlier.job(),
                  Message(usable));
}

}  // namespace

absl::StatusOr<v1::Secrets> SecretsAgain(const v1::Report& earlier, const v1::Secrets& given,
                                         bool is_embedded) {
  v1::Secrets secrets;
  secrets.set_name(earlier.spec().settings().storage_credentials());
  RETURN_IF_ERROR(AddVariablesAgain(earlier, given, secrets));
  if (is_embedded && UsesGivenStore(earlier.spec().settings())) {
    RETURN_IF_ERROR(CheckCredentials(earlier, given));
    *secrets.mutable_storage_options() = given.storage_options();
  }
  return secrets;
}

}  // namespace bench
