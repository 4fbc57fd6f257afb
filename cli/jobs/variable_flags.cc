#include "cli/jobs/variable_flags.h"

#include <absl/strings/ascii.h>

#include <cstdlib>

#include "base/folders.h"
#include "base/text.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "proto/work.h"

namespace bench {
namespace {

using namespace options;
using VariablePairs = google::protobuf::RepeatedPtrField<std::string>;

constexpr size_t kMostBytesOfValue = size_t{16} << 10;

struct GivenVariable {
  std::string name;
  std::string value;
  bool is_hidden = false;
};

// No message repeats what may be a value.
absl::StatusOr<GivenVariable> ReadVariable(const Option& option, const std::string& typed) {
  const std::string name = typed.substr(0, typed.find('='));
  if (!IsMadeOf(name, "_") || absl::ascii_isdigit(name[0]))
    return BadInput("{} takes KEY=VALUE or KEY, with a KEY of letters, digits and '_'.",
                    option.names);
  const bool is_inherited = name == typed;
  if (is_inherited && std::getenv(name.c_str()) == nullptr) {
    return BadInput("{} names {}, which is not set. Export it, or pass KEY=VALUE.", option.names,
                    absl::AsciiStrToUpper(name) == name ? Quote(name) : "a variable");
  }
  const std::string value = is_inherited ? Variable(name) : typed.substr(name.size() + 1);
  if (value.size() > kMostBytesOfValue) {
    return BadInput(
        "the value of {} exceeds the limit of {} KiB. Put it in a file, and --mount that.",
        Quote(name), kMostBytesOfValue >> 10);
  }
  const bool is_hidden = &option == &kEnv || is_inherited || LooksSecret(name, value);
  if (!is_hidden && Printable(value) != value)
    return BadInput("{} needs UTF-8 text, without control characters.", option.names);
  return GivenVariable{name, value, is_hidden};
}

// Of several with one name, the last counts.
absl::Status ReadVariablesOf(const Arguments& arguments, const Option& option, VariablePairs& shown,
                             VariablePairs& hidden) {
  std::vector<GivenVariable> variables;
  for (const std::string& typed : arguments.List(option)) {
    ASSIGN_OR_RETURN(GivenVariable given, ReadVariable(option, typed));
    std::erase_if(variables, [&](const GivenVariable& other) { return other.name == given.name; });
    variables.push_back(std::move(given));
  }
  for (const auto& [name, value, is_hidden] : variables) {
    shown.Add(fmt::format("{}={}", name, is_hidden ? kMaskedValue : value));
    if (is_hidden) hidden.Add(fmt::format("{}={}", name, value));
  }
  return absl::OkStatus();
}

absl::Status AddCredentials(const Arguments& arguments, const std::string& backend,
                            v1::Secrets& secrets) {
  std::vector<std::string> lines = arguments.List(kStorageOption);
  lines.insert(lines.begin(), Variable("BENCH_STORAGE_OPTIONS"));
  ASSIGN_OR_RETURN(StorageOptions given, StorageOptions::Parse(lines));
  given.AddUsualVariables(backend);
  RETURN_IF_ERROR(given.InlineKeyFile());
  for (const std::string& line : given.Credentials().Lines()) secrets.add_storage_options(line);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadVariables(const Arguments& arguments, v1::Work& work, v1::Secrets& hidden) {
  for (const auto& [option, shown, values] :
       {std::tuple(&kEnv, work.mutable_env(), hidden.mutable_env()),
        std::tuple(&kBaseEnv, work.mutable_base_env(), hidden.mutable_base_env()),
        std::tuple(&kCandidateEnv, work.mutable_candidate_env(), hidden.mutable_candidate_env())}) {
    RETURN_IF_ERROR(ReadVariablesOf(arguments, *option, *shown, *values));
    if (!values->empty()) work.set_has_secrets(true);
  }
  return absl::OkStatus();
}

std::vector<Option> WithSecretOptions(std::vector<Option> own) {
  std::vector<Option> variables = {kEnv, kBaseEnv, kCandidateEnv};
  for (Option& option : variables) option.help = "A value that the job had under this flag";
  return WithGroup(std::move(own), "Values that no job keeps", variables);
}

absl::StatusOr<v1::Report> GiveSecretsOfJob(const Arguments& arguments, Session& session,
                                            int64_t job) {
  // The shown ones too, since they must be the job's own.
  v1::Secrets given;
  for (const auto& [option, pairs] : {std::pair(&kEnv, given.mutable_env()),
                                      {&kBaseEnv, given.mutable_base_env()},
                                      {&kCandidateEnv, given.mutable_candidate_env()}}) {
    for (const std::string& typed : arguments.List(*option)) {
      ASSIGN_OR_RETURN(const GivenVariable variable, ReadVariable(*option, typed));
      pairs->Add(variable.name + "=" + variable.value);
    }
  }
  v1::ReportRequest wanted;
  wanted.set_job(job);
  ASSIGN_OR_RETURN(v1::Report earlier, session.Report(wanted));
  if (UsesGivenStore(earlier.spec().settings()) && !UsesSharedController(arguments))
    RETURN_IF_ERROR(AddCredentials(arguments, earlier.spec().settings().storage_backend(), given));
  RETURN_IF_ERROR(session.GiveSecretsAgain(earlier, given));
  return earlier;
}

}  // namespace bench
