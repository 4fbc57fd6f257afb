// libFuzzer's targets, one for each thing that reads untrusted or hand-written bytes. FUZZ_TARGET
// names the one to run, and seeds/ has a folder for each. See scripts/fuzz.
#include <map>

#include "agent/measure/answers.h"
#include "agent/runner_setup.h"
#include "base/folders.h"
#include "base/subprocess.h"
#include "controller/github/command.h"
#include "controller/github/payloads.h"
#include "controller/jobs/profile.h"
#include "controller/settings.h"
#include "report/pairs_file.h"
#include "report/render.h"
#include "report/result_file.h"
#include "tests/fuzz/store_requests.h"

namespace bench {
namespace {

class InputFile {
 public:
  explicit InputFile(const std::string& bytes) : file_(FileInMemory(bytes).value()) {}
  std::string path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  UniqueFd file_;
};

// A report is shown too, since its text is the input's.
void ShowIfRead(const absl::StatusOr<v1::Report>& report) {
  if (!report.ok()) return;
  for (const Format format : {Format::kText, Format::kMarkdown, Format::kJson})
    Render(*report, {.format = format});
}

void FuzzProfile(const std::string& bytes) { Profile::Load(InputFile(bytes).path()).IgnoreError(); }

void FuzzSettings(const std::string& bytes) {
  const InputFile file(bytes);
  std::string program = "bench-controller";
  std::string flag = "--config=" + file.path();
  std::array words = {program.data(), flag.data()};
  ControllerSettings::Read(words.size(), words.data()).IgnoreError();

  Arguments of_agent("", {});
  if (of_agent.AddFile(file.path(), RunnerSetup::WithOptions({})).ok())
    RunnerSetup::Read(of_agent).IgnoreError();
}

void FuzzPairFile(const std::string& bytes) {
  v1::Settings settings;
  settings.set_noise_threshold(0.05);
  settings.set_max_pairs(40);
  ShowIfRead(ReplayPairsFile(InputFile(bytes).path(), settings));
}

void FuzzResultFile(const std::string& bytes) {
  const InputFile file(bytes);
  ShowIfRead(CompareResultFiles(file.path(), file.path(), 0.05));
}

void FuzzHarnessAnswer(const std::string& bytes) {
  for (const HarnessRequest request : {HarnessRequest::kTime, HarnessRequest::kCheck})
    ReadAnswer(request, bytes);
  ParseListedCase(bytes).IgnoreError();
}

void FuzzWebhook(const std::string& bytes) {
  const char* type = bytes.starts_with("payload") ? "application/x-www-form-urlencoded" : "";
  for (const char* event : {"issue_comment", "pull_request"}) {
    const auto delivery = github::Delivery::Read(event, type, bytes);
    if (delivery.ok() && delivery->command)
      github::Command::Parse(delivery->command->line(), {"write"}).IgnoreError();
  }
}

void FuzzStoreRequest(const std::string& bytes) {
  SendToStoreProxy(bytes);
  // As a body too, since a change of its length would seldom come with the right header.
  for (const char* target : {"/bucket?delete", "/bucket?comp=batch"}) {
    WriteGuard{"/bucket", "own/"}.Allows("POST", target, bytes);
  }
}

}  // namespace
}  // namespace bench

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace bench;
  static const auto target = std::map<std::string, void (*)(const std::string&)>{
      {"harness_answer", FuzzHarnessAnswer},
      {"pair_file", FuzzPairFile},
      {"profile", FuzzProfile},
      {"result_file", FuzzResultFile},
      {"settings", FuzzSettings},
      {"store_request", FuzzStoreRequest},
      {"webhook", FuzzWebhook}}.at(Variable("FUZZ_TARGET"));
  target({data, size});
  return 0;
}
