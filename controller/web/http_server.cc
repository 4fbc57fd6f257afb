#include "controller/web/http_server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <deque>
#include <thread>

namespace bench {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t kMaxConnections = 256;
constexpr uint32_t kMaxHeaderBytes = 8 << 10;
constexpr uint64_t kMaxBodyBytes = 8 << 10;
constexpr std::chrono::seconds kConnectionTimeout(10);

// One request and its reply.
class Visit : public std::enable_shared_from_this<Visit> {
 public:
  Visit(tcp::socket socket, const HttpServer::Routes& routes)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor(), kConnectionTimeout),
        routes_(routes) {
    parser_.header_limit(kMaxHeaderBytes);
    parser_.body_limit(kMaxBodyBytes);
  }

  void Start() {
    timer_.async_wait([self = shared_from_this()](const error_code& /*error*/) { self->Close(); });
    http::async_read(socket_, buffer_, parser_,
                     [self = shared_from_this()](const error_code& error, size_t /*size*/) {
                       self->Send(self->Answer(error));
                     });
  }

  void Close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
    timer_.cancel();
  }

 private:
  HttpReply Answer(const error_code& error) {
    if (error == http::error::header_limit) return {431, "The header exceeds 8 KiB.\n"};
    if (error == http::error::body_limit) return {413, "The body exceeds 8 KiB.\n"};
    if (error) return {400, "That is not an HTTP request.\n"};
    const auto& request = parser_.get();
    const std::string target(request.target());
    const auto route = routes_.find(target.substr(0, target.find('?')));
    if (route == routes_.end()) return {404, "There is no such page.\n"};
    if (request.method() == http::verb::get || request.method() == http::verb::head)
      return route->second();
    response_.set(http::field::allow, "GET, HEAD");
    return {405, "Use GET.\n"};
  }

  void Send(HttpReply reply) {
    response_.result(reply.status);
    response_.keep_alive(false);
    response_.set(http::field::content_type, reply.content_type);
    response_.content_length(reply.body.size());
    if (parser_.get().method() != http::verb::head) response_.body() = std::move(reply.body);
    http::async_write(socket_, response_,
                      [self = shared_from_this()](const error_code& /*error*/, size_t /*size*/) {
                        self->Close();
                      });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  const HttpServer::Routes& routes_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::string_body> parser_;
  http::response<http::string_body> response_;
};

class BeastServer final : public HttpServer {
 public:
  BeastServer(const Address& address, Routes routes)
      : routes_(std::move(routes)),
        acceptor_(io_,
                  *tcp::resolver(io_)
                       .resolve(address.host, std::to_string(address.port), tcp::resolver::passive)
                       .begin()) {
    Accept();
    thread_ = std::jthread([this] { io_.run(); });
  }
  ~BeastServer() override { io_.stop(); }

 private:
  void Accept() {
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      if (error) {  // Such as too many open files.
        pause_.expires_after(std::chrono::milliseconds(100));
        pause_.async_wait([this](const error_code& /*error*/) { Accept(); });
        return;
      }
      Admit(std::make_shared<Visit>(std::move(socket), routes_));
      Accept();
    });
  }

  // The oldest connection makes room, so idle ones can't keep a health check out.
  void Admit(const std::shared_ptr<Visit>& visit) {
    if (latest_.size() == kMaxConnections) {
      if (const auto oldest = latest_.front().lock()) oldest->Close();
      latest_.pop_front();
    }
    latest_.push_back(visit);
    visit->Start();
  }

  Routes routes_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  std::deque<std::weak_ptr<Visit>> latest_;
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
