#include "controller/github/webhook.h"

#include <absl/strings/escaping.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <nlohmann/json.hpp>

#include "controller/github/payloads.h"
#include "controller/github/threads.h"

namespace bench::github {
namespace {

// A comment and its pull request's description, both of the greatest length and escaped, take half.
constexpr uint64_t kMaxDeliveryBytes = 4 * kMiB;
// They mostly wait for the same transaction.
constexpr size_t kThreads = 32;
constexpr int kMostRunsToRepeat = 5000;

// As if the person had written the run's command again. A repeat of the delivery adds nothing.
void RepeatCommand(const record::Run& run, const std::string& login, GithubRecords& records) {
  const std::vector<record::Comment> earlier = records.OfPull<record::Comment>(run.pull());
  std::optional<record::Comment> again = records.Find<record::Comment>(CommentOf(run.id()));
  if (!again || std::ranges::count(earlier, again->id(), &record::Comment::rerun_of) > 0) return;
  again->set_rerun_of(again->id());
  // Commands go by their ids. GitHub numbers all of the world's comments in one row, so the next
  // number is not of this repository.
  again->set_id(earlier.front().id() + 1);
  again->set_author(login);
  again->set_commit(run.commit());
  records.Add(*again);
}

void RecordRerun(const Rerun& rerun, GithubRecords& records) {
  std::set<std::string> names;
  for (const record::Run& run : records.Newest<record::Run>(kMostRunsToRepeat)) {
    if (run.commit() == rerun.commit && !run.check_name().empty() &&
        run.check_run() == rerun.check_run.value_or(run.check_run()) &&
        names.insert(run.check_name()).second)
      RepeatCommand(run, rerun.login, records);
  }
}

void RecordDelivery(const Delivery& delivery, GithubRecords& records) {
  if (delivery.rerun) RecordRerun(*delivery.rerun, records);
  if (delivery.command) records.Add(*delivery.command);
  if (delivery.pushed_pull && records.Find<record::Thread>(*delivery.pushed_pull))
    ReviseThread(records, *delivery.pushed_pull);
}

HttpReply Receive(const Settings& settings, Inbox& inbox, const HttpRequest& request) {
  if (!IsSigned(request.body, request.Header("x-hub-signature-256"), settings.webhook_secret)) {
    return {
        401,
        "The signature is missing or wrong. Give the webhook the secret in webhook_secret_file.\n"};
  }
  const std::string event = request.Header("x-github-event");
  const auto delivery = Delivery::Read(event, request.Header("content-type"), request.body);
  if (!delivery.ok()) return {400, Message(delivery.status()) + "\n"};
  if (event == "ping") return {200, "pong\n"};
  if (Lowercase(delivery->repository) != Lowercase(settings.repository)) {
    return {200, "Ignored: this controller serves " + settings.repository + ".\n"};
  }
  if (!delivery->command && !delivery->pushed_pull && !delivery->rerun)
    return {200, "Ignored: it holds no command.\n"};
  if (inbox.Store(std::bind_front(RecordDelivery, *delivery)).ok()) return {202, "Stored.\n"};
  return {503, "The database is failing. Polling will find the comment later.\n"};
}

}  // namespace

bool IsSigned(const std::string& body, const std::string& header, const std::string& secret) {
  std::string digest(EVP_MD_get_size(EVP_sha256()), '\0');
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(body.data()), body.size(),
           reinterpret_cast<unsigned char*>(digest.data()), nullptr) == nullptr)
    return false;
  const std::string expected = "sha256=" + absl::BytesToHexString(digest);
  return header.size() == expected.size() &&
         CRYPTO_memcmp(header.data(), expected.data(), expected.size()) == 0;
}

HttpRoute WebhookRoute(const Settings& settings, Inbox& inbox) {
  return {.answer = [&](const HttpRequest& request) { return Receive(settings, inbox, request); },
          .threads = kThreads,
          .max_body_bytes = kMaxDeliveryBytes};
}

}  // namespace bench::github
