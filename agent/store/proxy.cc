#include "agent/store/proxy.h"

#include <absl/strings/match.h>
#include <sys/resource.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <set>
#include <thread>

#include "agent/store/http_peer.h"
#include "agent/store/meter.h"

namespace bench {
namespace proxy {
namespace {

// delta-rs opens one for each commit of a log that it reads, up to 1,000 at once.
constexpr size_t kMaxConnections = 4000;
constexpr size_t kMaxBulkDeleteBytes = 4 << 20;
constexpr const char* kTunnelIsOpen = "HTTP/1.1 200 OK\r\n\r\n";
constexpr const char* kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
// The client would try a failed connection again, but it can't see ours fail. It is 13 s in all.
constexpr int kTriesToConnect = 8;
constexpr std::chrono::milliseconds kFirstPause(100);
constexpr const char* kOnlyTheStore = "the sandbox reaches only its object store.";

const char* KindOf(const std::string& method, const std::string& target) {
  if (method == "HEAD") return "store_heads";
  if (method == "DELETE" || WriteGuard::IsBulkDelete(method, target)) return "store_deletes";
  if (method != "GET") return "store_puts";
  const bool lists =
      absl::StrContains(target, "list-type=") || absl::StrContains(target, "comp=list");
  return lists ? "store_lists" : "store_gets";
}

std::string LastResponse(const char* status, const std::string& text) {
  return fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", status,
                     text.size(), text);
}

// What all conversations share. Only the proxy's thread uses the last two.
struct Shared {
  void EndDelays() const {
    for (asio::steady_timer* delay : delays) delay->cancel();
  }

  const ProxyRules rules;
  Meter meter{rules};
  std::set<asio::steady_timer*> delays;  // One for each conversation.
  bool has_given_up = false;  // On waiting for the store, which then gets one try for each request.
};

// One connection of the sandbox, and the one to the store that serves it. Its calls that give a
// bool say whether another request may follow.
class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  Conversation(tcp::socket client, Shared& shared)
      : shared_(shared),
        delay_(client.get_executor()),
        store_(tcp::socket(client.get_executor())),
        client_(std::move(client)) {
    shared_.delays.insert(&delay_);
  }
  ~Conversation() { shared_.delays.erase(&delay_); }

  void Start() { Spawn(Serve()); }

 private:
  using Request = http::request_parser<http::buffer_body>;

  // Keeps this alive for `work`. However that ends, both connections end with it.
  void Spawn(awaitable<void> work) {
    asio::co_spawn(delay_.get_executor(), std::move(work),
                   [self = shared_from_this()](const std::exception_ptr& /*broke*/) {
                     self->client_.Close();
                     self->store_.Close();
                   });
  }

  awaitable<void> Serve() {
    for (bool goes_on = true; goes_on;) goes_on = co_await Exchange();
  }

  awaitable<bool> Exchange() {
    const ProxyRules& rules = shared_.rules;
    Request request;
    std::string header = co_await client_.ReadHeader(request);
    const std::string method(request.get().method_string());
    const std::string url(request.get().target());
    std::string target = url;
    if (!client_.has_tls()) {
      if (url == "/start" || url == "/stop")
        co_return co_await SwitchMeter(request, url == "/start");
      const bool is_tunnel = method == "CONNECT";
      if (Origin::Of(is_tunnel ? "https://" + url : url) != rules.store ||
          is_tunnel != (rules.store.scheme == "https"))
        co_return co_await Answer(request, "403 Forbidden", kOnlyTheStore);
      if (is_tunnel && rules.tls) {
        co_await client_.Send(kTunnelIsOpen);
        co_await client_.AcceptTls(*rules.tls->as_store);
        co_return true;
      }
      target = url.substr(std::min(url.find('/', url.find("://") + 3), url.size()));
    } else if (!url.starts_with('/')) {
      co_return co_await Answer(request, "403 Forbidden", kOnlyTheStore);
    }
    if (absl::EqualsIgnoreCase(std::string(request.get()[http::field::expect]), "100-continue"))
      co_await client_.Send(kContinue);
    const std::string trouble = co_await ReachStore();
    // Not a 5xx, which a client would try again for minutes.
    if (!trouble.empty()) co_return co_await Answer(request, "424 Failed Dependency", trouble);
    if (method == "CONNECT" && !rules.tls) co_await Tunnel();

    std::string body;
    while (WriteGuard::IsBulkDelete(method, target) && !request.is_done()) {
      body += co_await client_.Read(request);
      if (body.size() > kMaxBulkDeleteBytes) co_return false;
    }
    if (!rules.guard.Allows(method, target, body))
      co_return co_await Answer(request, "403 Forbidden",
                                "this process may write only under its own prefix.");
    if (!rules.next_proxy) header.replace(header.find(url), url.size(), target);
    header += body;
    co_await Wait(shared_.meter.CountRequest(KindOf(method, target)));
    co_await store_.Send(header);
    co_await RelayBody(request, client_, store_, "store_bytes_written");
    co_return co_await RelayResponse(method == "HEAD");
  }

  awaitable<bool> SwitchMeter(Request& request, bool on) {
    if (on) {
      shared_.meter.Start();
    } else {
      shared_.meter.Stop();
      shared_.EndDelays();
    }
    return Answer(request, "200 OK", "");
  }

  // A body that is left unread would reset the connection before the answer is seen.
  awaitable<bool> Answer(Request& request, const char* status, std::string_view why) {
    while (!request.is_done()) co_await client_.Read(request);
    const std::string response =
        LastResponse(status, why.empty() ? "" : fmt::format("Delta Bench: {}", why));
    co_await client_.Send(response);
    co_return false;
  }

  awaitable<void> ConnectPatiently(const Origin& next) {
    asio::steady_timer pause(delay_.get_executor());
    for (int tries = 1;; ++tries) {
      try {
        co_return co_await store_.Connect(next);
      } catch (const boost::system::system_error&) {
        shared_.has_given_up |= tries == kTriesToConnect;
        if (shared_.has_given_up) throw;
      }
      pause.expires_after(kFirstPause * (1 << (tries - 1)));
      co_await pause.async_wait(use_awaitable);
    }
  }

  // Gives why it can't, or nothing.
  awaitable<std::string> ReachStore() {
    if (store_.IsIdle()) co_return "";
    const ProxyRules& rules = shared_.rules;
    const std::string address = rules.store.host + ":" + rules.store.port;
    const std::string lead = "cannot reach the store at " + address;
    const Origin next = rules.next_proxy.value_or(rules.store);
    try {
      co_await ConnectPatiently(next);
      if (rules.next_proxy && rules.store.scheme == "https") {
        const std::string connect =
            fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n\r\n", address);
        co_await store_.Send(connect);
        http::response_parser<http::buffer_body> response;
        response.skip(true);
        co_await store_.ReadHeader(response);
        if (const unsigned status = response.get().result_int(); status != 200) {
          co_return fmt::format("{}: the proxy answers {}. Add the host to its allowed-hosts.",
                                lead, status);
        }
      }
      if (rules.tls) co_await store_.OpenTls(*rules.tls->as_client, rules.store.BareHost());
    } catch (const boost::system::system_error& error) {
      const bool is_tls = error.code().category() == asio::error::get_ssl_category();
      co_return fmt::format(
          "{}{}: {}{}", lead, rules.next_proxy ? ", through the proxy" : "", error.code().message(),
          is_tls ? ". If it has a CA of its own, name that in SSL_CERT_FILE." : "");
    }
    co_return "";
  }

  awaitable<void> Wait(Meter::Delay until) {
    if (!until) co_return;
    delay_.expires_at(*until);
    error_code ended_early;
    co_await delay_.async_wait(asio::redirect_error(use_awaitable, ended_early));
  }

  template <typename Parser>
  awaitable<void> RelayBody(Parser& message, HttpPeer& from, HttpPeer& to, const char* metric) {
    while (!message.is_done()) {
      const std::string piece = co_await from.Read(message);
      co_await Wait(shared_.meter.CountBytes(metric, piece.size()));
      co_await to.Send(piece);
    }
  }

  awaitable<bool> RelayResponse(bool has_no_body) {
    while (true) {
      http::response_parser<http::buffer_body> response;
      response.skip(has_no_body);
      const std::string header = co_await store_.ReadHeader(response);
      if (response.get().result_int() == 100) continue;  // The client has had ours.
      co_await client_.Send(header);
      co_await RelayBody(response, store_, client_, "store_bytes_read");
      const bool is_interim = response.get().result_int() < 200;
      if (!is_interim) co_return response.keep_alive();
    }
  }

  // Ends only as the connection breaks.
  awaitable<void> Tunnel() {
    co_await client_.Send(kTunnelIsOpen);
    Spawn(RelayAll(store_, client_));
    co_await RelayAll(client_, store_);
  }

  static awaitable<void> RelayAll(HttpPeer& from, HttpPeer& to) {
    while (true) {
      const std::string piece = co_await from.Read();
      co_await to.Send(piece);
    }
  }

  Shared& shared_;
  asio::steady_timer delay_;
  HttpPeer store_;
  HttpPeer client_;
};

class AsioProxy final : public StoreProxy {
 public:
  explicit AsioProxy(ProxyRules rules) : shared_{std::move(rules)} {}
  ~AsioProxy() override { io_.stop(); }

  void Serve(UniqueFd listener) override {
    if (!listener.is_open()) return;
    acceptor_.assign(tcp::v4(), listener.Release());
    asio::co_spawn(io_, Accept(), asio::detached);
    thread_ = std::jthread([this] { io_.run(); });
  }

  void StartMeter() override { shared_.meter.Start(); }
  std::map<std::string, double> StopMeter() override {
    std::map<std::string, double> counts = shared_.meter.Stop();
    asio::post(io_, [this] { shared_.EndDelays(); });
    if (shared_.rules.store.scheme != "http" && !shared_.rules.tls) counts.clear();
    return counts;
  }

 private:
  awaitable<void> Accept() {
    const std::string refusal = LastResponse(
        "424 Failed Dependency",
        fmt::format("Delta Bench: a process may have {} connections.", kMaxConnections));
    asio::steady_timer pause(io_);
    while (true) {
      error_code error;
      tcp::socket client(io_);
      co_await acceptor_.async_accept(client, asio::redirect_error(use_awaitable, error));
      if (error) {
        pause.expires_after(std::chrono::milliseconds(10));  // Too many open files.
        co_await pause.async_wait(use_awaitable);
      } else if (shared_.delays.size() < kMaxConnections) {
        std::make_shared<Conversation>(std::move(client), shared_)->Start();
      } else {
        client.send(asio::buffer(refusal), 0, error);  // A new socket has room for it.
      }
    }
  }

  // In this order, the thread ends first, and then the conversations, which `io_` keeps alive.
  Shared shared_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  std::jthread thread_;
};

}  // namespace
}  // namespace proxy

std::unique_ptr<StoreProxy> StoreProxy::Create(ProxyRules rules) {
  // The usual soft limit is 1,024, and each connection takes two. Harnesses inherit it.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::clamp<rlim_t>(8 * proxy::kMaxConnections, files.rlim_cur, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return std::make_unique<proxy::AsioProxy>(std::move(rules));
}

}  // namespace bench
