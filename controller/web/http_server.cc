#include "controller/web/http_server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <list>
#include <thread>

#include "base/log.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "controller/web/socket_owner.h"

namespace bench {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t kMaxConnections = 256;
// A client that takes longer than this makes room for a new one, when all places are taken.
constexpr double kSecondsOfGrace = 1;
constexpr uint32_t kMaxHeaderBytes = 8 << 10;
constexpr uint64_t kMaxUnwantedBodyBytes = 8 << 10;
// Bounds the memory that strangers can tie up.
constexpr size_t kLargeBodyBytes = 256 << 10;
constexpr size_t kMaxLargeBodies = 8;
constexpr std::chrono::seconds kConnectionTimeout(10);

class HttpConnection;

// What all connections share. Only the server's thread changes it.
struct Site {
  HttpServer::Routes routes;
  std::map<const HttpRoute*, asio::thread_pool> pools;
  // The open ones, oldest first. Each is kept alive by its timer.
  std::list<HttpConnection*> connections;
  size_t large_bodies = 0;
};

// One request and its reply.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(tcp::socket socket, Site& site)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor(), kConnectionTimeout),
        site_(site) {
    parser_.header_limit(kMaxHeaderBytes);
    parser_.body_limit(std::numeric_limits<uint64_t>::max());  // Until the route is known.
    buffer_.reserve(2 * size_t{kMaxHeaderBytes});
  }

  void Start() {
    place_ = site_.connections.insert(site_.connections.end(), this);
    timer_.async_wait([self = shared_from_this()](const error_code& /*error*/) { self->Close(); });
    Read();
  }

  bool IsClientSlow() const { return !is_ours_to_act_ && turn_.Seconds() > kSecondsOfGrace; }

  void Close() {
    if (!socket_.is_open()) return;
    error_code ignored;
    std::ignore = socket_.close(ignored);
    timer_.cancel();
    site_.connections.erase(place_);
    if (is_large_) --site_.large_bodies;
  }

 private:
  void Read() {
    http::async_read_some(socket_, buffer_, parser_,
                          [self = shared_from_this()](const error_code& error, size_t /*size*/) {
                            if (!self->socket_.is_open()) return;
                            if (std::optional<HttpReply> refusal = self->Inspect(error))
                              return self->Send(*std::move(refusal));
                            self->parser_.is_done() ? self->Answer() : self->Read();
                          });
  }

  // Of what has been read so far.
  std::optional<HttpReply> Inspect(const error_code& error) {
    if (error == http::error::header_limit) return HttpReply{431, "The header exceeds 8 KiB.\n"};
    if (error) return HttpReply{400, "That is not an HTTP request.\n"};
    if (route_ == nullptr && !FindRoute()) return HttpReply{404, "There is no such page.\n"};
    const size_t size = parser_.get().body().size();
    const uint64_t limit = std::max(route_->max_body_bytes, kMaxUnwantedBodyBytes);
    if (parser_.content_length().value_or(size) > limit) {
      return HttpReply{413, fmt::format("The body exceeds {} KiB.\n", limit >> 10)};
    }
    const http::verb method = parser_.get().method();
    const bool takes_body = route_->max_body_bytes > 0;
    if (takes_body ? method != http::verb::post
                   : method != http::verb::get && method != http::verb::head) {
      response_.set(http::field::allow, takes_body ? "POST" : "GET, HEAD");
      return HttpReply{405, takes_body ? "Use POST.\n" : "Use GET.\n"};
    }
    if (!std::exchange(has_header_, true)) {
      if (std::optional<HttpReply> refusal = TakeHeader()) return refusal;
    }
    if (size + buffer_.size() > kLargeBodyBytes && !std::exchange(is_large_, true) &&
        ++site_.large_bodies > kMaxLargeBodies) {
      return HttpReply{503, "Too many large requests are under way. Try again.\n"};
    }
    return std::nullopt;
  }

  std::optional<HttpReply> TakeHeader() {
    for (const auto& field : parser_.get()) {
      request_.headers[Lowercase(std::string(field.name_string()))] = std::string(field.value());
    }
    std::optional<HttpReply> refusal = route_->screen ? route_->screen(request_) : std::nullopt;
    if (!refusal && Lowercase(request_.Header("expect")) == "100-continue") {
      error_code ignored;  // A new socket has room for it.
      socket_.send(asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), 0, ignored);
    }
    return refusal;
  }

  bool FindRoute() {
    std::string path(parser_.get().target());
    const size_t question = path.find('?');
    if (question != std::string::npos) request_.query = path.substr(question + 1);
    path = path.substr(0, question);
    auto found = site_.routes.find(path);
    for (size_t slash = path.find('/', 1); found == site_.routes.end() && slash < path.size();
         slash = path.find('/', slash + 1)) {
      found = site_.routes.find(path.substr(0, slash + 1));
      request_.subpath = path.substr(slash + 1);
    }
    if (found != site_.routes.end()) route_ = &found->second;
    return route_ != nullptr;
  }

  HttpReply AskRoute() const {
    const auto reply =
        Contained([&] { return absl::StatusOr<HttpReply>(route_->answer(request_)); });
    if (reply.ok()) return *reply;
    Log("a request failed: {}", Message(reply.status()));
    return {500, "That failed. See the controller's log.\n"};
  }

  void Answer() {
    is_ours_to_act_ = true;
    error_code unknown;
    asio::ip::address peer = socket_.remote_endpoint(unknown).address();
    if (peer.is_v6() && peer.to_v6().is_v4_mapped())
      peer = asio::ip::make_address_v4(asio::ip::v4_mapped, peer.to_v6());
    if (!unknown && peer.is_loopback())
      request_.local_user = UserAtOtherEnd(socket_.native_handle());
    request_.body = std::move(parser_.get().body());
    if (route_->threads == 0) return Send(AskRoute());
    const auto is_alongside = [&](const HttpConnection* other) {
      return other->is_ours_to_act_ && other->route_ == route_;
    };
    if (std::cmp_greater(std::ranges::count_if(site_.connections, is_alongside),
                         route_->max_waiting)) {
      return Send({503, "Too many requests for this page. Try again.\n"});
    }
    asio::post(site_.pools.at(route_), [waiting = weak_from_this()] {
      std::shared_ptr<HttpConnection> self = waiting.lock();
      if (!self) return;
      HttpReply reply = self->AskRoute();
      const auto home = self->timer_.get_executor();
      asio::post(home, [self = std::move(self), reply = std::move(reply)]() mutable {
        self->Send(std::move(reply));
      });
    });
  }

  void Send(HttpReply reply) {
    is_ours_to_act_ = false;
    turn_ = {};
    response_.result(reply.status);
    response_.keep_alive(false);
    response_.set(http::field::content_type, reply.content_type);
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : reply.headers) response_.set(name, value);
    response_.content_length(reply.body.size());
    if (parser_.get().method() != http::verb::head) response_.body() = std::move(reply.body);
    http::async_write(socket_, response_,
                      [self = shared_from_this()](const error_code& /*error*/, size_t /*size*/) {
                        error_code ignored;
                        std::ignore = self->socket_.shutdown(tcp::socket::shutdown_send, ignored);
                        self->parser_.is_done() ? self->Close() : self->Drain();
                      });
  }

  // Closing with unread input resets the connection, and the client would miss the refusal.
  void Drain() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kLargeBodyBytes / 4),
                            [self = shared_from_this()](const error_code& error, size_t /*size*/) {
                              error ? self->Close() : self->Drain();
                            });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  Site& site_;
  std::list<HttpConnection*>::iterator place_;
  Stopwatch turn_;  // Since it became the client's turn.
  bool has_header_ = false;
  bool is_large_ = false;
  bool is_ours_to_act_ = false;
  const HttpRoute* route_ = nullptr;
  boost::beast::flat_buffer buffer_{kLargeBodyBytes};
  http::request_parser<http::string_body> parser_;
  HttpRequest request_;
  http::response<http::string_body> response_;
};

class BeastServer final : public HttpServer {
 public:
  BeastServer(const Address& address, Routes routes)
      : site_{std::move(routes)},
        acceptor_(io_,
                  *tcp::resolver(io_)
                       .resolve(address.host, std::to_string(address.port), tcp::resolver::passive)
                       .begin()) {
    for (const auto& [path, route] : site_.routes) {
      if (route.threads > 0) site_.pools.try_emplace(&route, route.threads);
    }
    Accept();
    thread_ = std::jthread([this] { io_.run(); });
  }
  ~BeastServer() override { io_.stop(); }

 private:
  void Accept() {
    if (!MakeRoom()) return AcceptAfter(std::chrono::milliseconds(2));
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      if (error) return AcceptAfter(std::chrono::milliseconds(100));  // Too many open files.
      std::make_shared<HttpConnection>(std::move(socket), site_)->Start();
      Accept();
    });
  }

  void AcceptAfter(std::chrono::milliseconds delay) {
    pause_.expires_after(delay);
    pause_.async_wait([this](const error_code& /*error*/) { Accept(); });
  }

  // So idle connections can't keep others out, and a burst of real ones waits its turn.
  bool MakeRoom() {
    if (site_.connections.size() < kMaxConnections) return true;
    const auto oldest = std::ranges::find_if(site_.connections, &HttpConnection::IsClientSlow);
    if (oldest == site_.connections.end()) return false;
    (*oldest)->Close();
    return true;
  }

  // In this order, the server's thread ends first, then the routes' threads, and then the
  // connections.
  asio::io_context io_;
  Site site_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address,
                                                              Routes routes) {
  try {
    return std::make_unique<BeastServer>(address, std::move(routes));
  } catch (const boost::system::system_error& error) {
    return Failure(
        "cannot listen for HTTP at {}: {}. Check that the address is this machine's, and free.",
        address.Text(), error.code().message());
  }
}

}  // namespace bench
