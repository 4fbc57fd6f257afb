#include "security/object_store/proxy.h"

#include <absl/strings/match.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <list>
#include <thread>

#include "security/object_store/meter.h"

namespace bench {
namespace {

namespace http = boost::beast::http;
using Sink = std::function<absl::Status(std::string_view)>;

// delta-rs opens one for each commit of a log that it reads, up to 1,000 at once.
constexpr size_t kMaxConnections = 4000;
constexpr size_t kBufferBytes = 64 << 10;
constexpr size_t kMaxBulkDeleteBytes = 4 << 20;

absl::Status Closed() { return absl::AbortedError("the connection ended"); }

// One end of a conversation. Beast finds where each message ends, and its bytes pass unchanged.
class Peer {
 public:
  void Adopt(UniqueFd socket) {
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const std::lock_guard lock(mutex_);
    socket_ = std::move(socket);
    unread_.clear();
    if (is_cut_) shutdown(fd(), SHUT_RDWR);
  }
  // The only call for another thread.
  void Cut() {
    const std::lock_guard lock(mutex_);
    is_cut_ = true;
    shutdown(fd(), SHUT_RDWR);
  }

  int fd() const { return socket_.get(); }
  // Between two messages, anything to read means that the other end has closed.
  bool IsIdle() const {
    pollfd ready{fd(), POLLIN};
    return socket_.is_open() && poll(&ready, 1, 0) == 0;
  }

  absl::Status Connect(const Origin& origin) {
    const bool has_brackets = origin.host.starts_with('[');
    const std::string host =
        has_brackets ? origin.host.substr(1, origin.host.size() - 2) : origin.host;
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), origin.port.c_str(), &hints, &found))
      return Outage("cannot look up {}: {}", host, gai_strerror(error));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
    for (; found != nullptr && !is_cut_; found = found->ai_next) {
      Adopt(UniqueFd(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)));
      if (connect(fd(), found->ai_addr, found->ai_addrlen) == 0 && !is_cut_)
        return absl::OkStatus();
    }
    return SystemError("reach the store at " + origin.host + ":" + origin.port);
  }

  absl::Status Send(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = TEMP_FAILURE_RETRY(send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
      if (sent <= 0) return Closed();
      bytes.remove_prefix(sent);
    }
    return absl::OkStatus();
  }

  absl::Status PassOn(const Peer& other) {
    RETURN_IF_ERROR(Receive());
    return other.Send(std::exchange(unread_, ""));
  }

  // Up to the end of the header or, once that is done, of the message.
  template <typename Parser>
  absl::Status Read(Parser& parser, const Sink& sink) {
    const bool wants_header = !parser.is_header_done();
    parser.body_limit(std::numeric_limits<uint64_t>::max());
    parser.header_limit(kBufferBytes);
    while (wants_header ? !parser.is_header_done() : !parser.is_done()) {
      parser.get().body().data = scratch_.data();
      parser.get().body().size = scratch_.size();
      boost::system::error_code error;
      const size_t used = unread_.empty() ? 0 : parser.put(boost::asio::buffer(unread_), error);
      if (error && error != http::error::need_more && error != http::error::need_buffer)
        return Closed();
      if (used == 0) {
        RETURN_IF_ERROR(unread_.size() > kBufferBytes ? Closed() : Receive());
        continue;
      }
      RETURN_IF_ERROR(sink(std::string_view(unread_).substr(0, used)));
      unread_.erase(0, used);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Receive() {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(fd(), scratch_.data(), scratch_.size(), 0));
    if (got <= 0) return Closed();
    unread_.append(scratch_.data(), got);
    return absl::OkStatus();
  }

  std::mutex mutex_;
  UniqueFd socket_;
  std::atomic<bool> is_cut_ = false;
  std::string unread_;
  std::string scratch_ = std::string(kBufferBytes, '\0');
};

Sink AppendTo(std::string& text) {
  return [&text](std::string_view bytes) {
    text += bytes;
    return text.size() > kMaxBulkDeleteBytes ? Closed() : absl::OkStatus();
  };
}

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

// One connection of the sandbox, and the one to the store that serves it.
class Conversation {
 public:
  Conversation(UniqueFd client, const ProxyRules& rules, Meter& meter)
      : rules_(rules), meter_(meter) {
    client_.Adopt(std::move(client));
    thread_ = std::jthread([this] {
      while (Exchange().ok()) {
      }
      client_.Cut();
      is_over_ = true;
    });
  }
  ~Conversation() {
    client_.Cut();
    store_.Cut();
  }

  bool is_over() const { return is_over_; }

 private:
  using Request = http::request_parser<http::buffer_body>;

  absl::Status Answer(const char* status, const std::string& text) {
    RETURN_IF_ERROR(client_.Send(LastResponse(status, text)));
    return Closed();
  }

  // A body that is left unread would reset the connection before the answer is seen.
  absl::Status Refuse(Request& request, const char* status, const std::string& why) {
    RETURN_IF_ERROR(
        client_.Read(request, [](std::string_view /*bytes*/) { return absl::OkStatus(); }));
    return Answer(status, "Delta Bench: " + why);
  }

  absl::Status Exchange() {
    Request request;
    std::string header;
    RETURN_IF_ERROR(client_.Read(request, AppendTo(header)));
    const std::string method(request.get().method_string());
    const std::string url(request.get().target());
    if (url == "/start") meter_.Start();
    if (url == "/stop") meter_.Stop();
    if (url == "/start" || url == "/stop") return Answer("200 OK", "");

    const bool is_tunnel = method == "CONNECT";
    if (Origin::Of(is_tunnel ? "https://" + url : url) != rules_.store)
      return Refuse(request, "403 Forbidden", "the sandbox reaches only its object store.");
    if (!store_.IsIdle()) {
      const absl::Status connected = store_.Connect(rules_.next_proxy.value_or(rules_.store));
      // Not a 5xx, which a client would try again for minutes.
      if (!connected.ok()) return Refuse(request, "424 Failed Dependency", Message(connected));
    }
    if (is_tunnel) return Tunnel(header);
    if (rules_.store.scheme != "http") return Closed();

    const std::string target = url.substr(std::min(url.find('/', url.find("://") + 3), url.size()));
    std::string body;
    if (WriteGuard::IsBulkDelete(method, target))
      RETURN_IF_ERROR(client_.Read(request, AppendTo(body)));
    if (!rules_.guard.Allows(method, target, body))
      return Refuse(request, "403 Forbidden", "this process may write only under its own prefix.");
    if (!rules_.next_proxy) header.replace(header.find(url), url.size(), target);
    meter_.PassRequest(KindOf(method, target));
    RETURN_IF_ERROR(store_.Send(header + body));
    if (!request.is_done())
      RETURN_IF_ERROR(client_.Read(request, Metered("store_bytes_written", store_)));
    return RelayResponse(method == "HEAD");
  }

  Sink Metered(const char* direction, const Peer& peer) {
    return [this, direction, &peer](std::string_view bytes) {
      meter_.PassBytes(direction, bytes.size());
      return peer.Send(bytes);
    };
  }

  absl::Status RelayResponse(bool has_no_body) {
    while (true) {
      http::response_parser<http::buffer_body> response;
      response.skip(has_no_body);
      std::string header;
      RETURN_IF_ERROR(store_.Read(response, AppendTo(header)));
      RETURN_IF_ERROR(client_.Send(header));
      RETURN_IF_ERROR(store_.Read(response, Metered("store_bytes_read", client_)));
      const bool is_interim = response.get().result_int() < 200;
      if (!is_interim) return response.keep_alive() ? absl::OkStatus() : Closed();
    }
  }

  absl::Status Tunnel(const std::string& header) {
    RETURN_IF_ERROR(rules_.next_proxy ? store_.Send(header)
                                      : client_.Send("HTTP/1.1 200 OK\r\n\r\n"));
    const std::jthread back([this] {
      while (store_.PassOn(client_).ok()) {
      }
      client_.Cut();
    });
    while (client_.PassOn(store_).ok()) {
    }
    store_.Cut();
    return Closed();
  }

  const ProxyRules& rules_;
  Meter& meter_;
  Peer client_;
  Peer store_;
  std::atomic<bool> is_over_ = false;
  std::jthread thread_;
};

class ThreadedProxy final : public StoreProxy {
 public:
  explicit ThreadedProxy(ProxyRules rules) : rules_(std::move(rules)) {}
  ~ThreadedProxy() override {
    shutdown(listener_.get(), SHUT_RDWR);
    meter_.Stop();
  }

  void Serve(UniqueFd listener) override {
    listener_ = std::move(listener);
    thread_ = std::jthread([this] {
      std::list<Conversation> conversations;
      while (true) {
        UniqueFd client(
            TEMP_FAILURE_RETRY(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
        const bool is_shut_down = !client.is_open() && (errno == EINVAL || errno == EBADF);
        if (is_shut_down) break;
        conversations.remove_if([](const Conversation& other) { return other.is_over(); });
        if (!client.is_open()) {
          std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Too many open files.
        } else if (conversations.size() < kMaxConnections) {
          conversations.emplace_back(std::move(client), rules_, meter_);
        } else {
          const std::string refusal = LastResponse(
              "424 Failed Dependency",
              fmt::format("Delta Bench: a process may have {} connections.", kMaxConnections));
          send(client.get(), refusal.data(), refusal.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        }
      }
      meter_.Stop();
    });
  }

  void StartMeter() override { meter_.Start(); }
  std::map<std::string, double> StopMeter() override {
    std::map<std::string, double> counts = meter_.Stop();
    if (rules_.store.scheme != "http") counts.clear();
    return counts;
  }

 private:
  const ProxyRules rules_;
  Meter meter_{rules_};
  UniqueFd listener_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<StoreProxy> StoreProxy::Create(ProxyRules rules) {
  // The usual soft limit is 1,024, and each connection takes two. Harnesses inherit it.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::clamp<rlim_t>(8 * kMaxConnections, files.rlim_cur, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return std::make_unique<ThreadedProxy>(std::move(rules));
}

}  // namespace bench
