#include "controller/web/results_route.h"

#include <absl/time/clock.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "base/http_client.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "controller/archive/sent_results.h"
#include "report/json_report.h"

namespace bench {
namespace {

constexpr uint64_t kMaxSentBytes = 16 * kMiB;
constexpr int kMostSentInMinute = 600;
constexpr size_t kLongestField = 200;

HttpReply Refuse(unsigned status, const std::string& why) {
  return {status, Dump({{"error", Printable(why)}}), "application/json"};
}

class ResultsInbox {
 public:
  ResultsInbox(Store& store, PageAccess access) : store_(store), access_(std::move(access)) {}

  // On the server's thread.
  std::optional<HttpReply> Screen(const HttpRequest& request) {
    const std::optional<v1::Token> token = access_.BearerOf(request);
    if (!token) {
      HttpReply reply = Refuse(
          401, "this needs a bearer token. An operator makes one with: benchctl token add NAME");
      reply.headers["WWW-Authenticate"] = "Bearer";
      return reply;
    }
    if (token->read_only())
      return Refuse(403, "that token is read-only. Make one without --read-only.");
    auto& [since, count] = minutes_[token->name()];
    if (since.Seconds() >= 60) minutes_[token->name()] = {};
    if (++count <= kMostSentInMinute) return std::nullopt;
    HttpReply reply = Refuse(
        429, fmt::format("a token may send {} times a minute. Try again.", kMostSentInMinute));
    reply.headers["Retry-After"] = fmt::format("{:.0f}", 60.5 - since.Seconds());
    return reply;
  }

  HttpReply Receive(const HttpRequest& request) const {
    const auto field = [&](const char* name) {
      return std::string(Trim(FormField(request.query, name).value_or("")));
    };
    const archive::SentResults sent{field("project"),
                                    access_.BearerOf(request).value_or(v1::Token()).name(),
                                    request.Header("idempotency-key"),
                                    field("base"),
                                    field("candidate"),
                                    request.body};
    if (sent.sender.empty()) return Refuse(401, "that token was revoked.");
    if (!IsMadeOf(sent.project, "._-"))
      return Refuse(400, "name the project, as in /api/results?project=delta-rs.");
    for (const std::string& text : {sent.project, sent.key, sent.base, sent.candidate}) {
      if (text.size() > kLongestField || PrintableLine(text) != text) {
        return Refuse(400, fmt::format("project, base, candidate and Idempotency-Key must be "
                                       "printable text of up to {} bytes.",
                                       kLongestField));
      }
    }
    const absl::StatusOr<archive::Receipt> receipt = archive::StoreSent(store_, sent, absl::Now());
    if (absl::IsInvalidArgument(receipt.status())) return Refuse(400, Message(receipt.status()));
    if (absl::IsAlreadyExists(receipt.status())) return Refuse(409, Message(receipt.status()));
    if (!receipt.ok()) {
      Log("sent results were not stored: {}", Message(receipt.status()));
      return Refuse(503, "the database is failing. Send it again later.");
    }
    return {receipt->is_new ? 201U : 200U,
            Dump({{"job", std::to_string(receipt->job)}, {"is_new", receipt->is_new}}),
            "application/json",
            {{"Location", fmt::format("/jobs/{}", receipt->job)}}};
  }

 private:
  struct Minute {
    Stopwatch since;
    int count = 0;
  };

  Store& store_;
  const PageAccess access_;
  std::map<std::string, Minute> minutes_;  // By token.
};

}  // namespace

HttpRoute ResultsRoute(Store& store, const PageAccess& access) {
  const auto inbox = std::make_shared<ResultsInbox>(store, access);
  return {.answer = std::bind_front(&ResultsInbox::Receive, inbox),
          .threads = 2,
          .max_waiting = 64,
          .max_body_bytes = kMaxSentBytes,
          .screen = std::bind_front(&ResultsInbox::Screen, inbox)};
}

}  // namespace bench
