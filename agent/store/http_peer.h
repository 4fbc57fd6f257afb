// One end of a proxied connection. Beast finds where each message ends, and the bytes pass on
// unchanged, since a store's signature covers them. Calls throw when the connection breaks.
#pragma once

#include <poll.h>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "base/http_client.h"

namespace bench::proxy {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using boost::system::error_code;

class HttpPeer {
 public:
  explicit HttpPeer(tcp::socket socket) : socket_(std::move(socket)) { SendAtOnce(); }

  awaitable<void> Connect(const Origin& origin) {
    tls_.reset();
    tcp::resolver resolver(socket_.get_executor());
    // The default flag finds no loopback address on a machine that has no other.
    const auto found = co_await resolver.async_resolve(
        origin.BareHost(), origin.port, tcp::resolver::numeric_service, use_awaitable);
    co_await asio::async_connect(socket_, found, use_awaitable);
    unread_.clear();
    SendAtOnce();
  }

  // After either of these, all that is sent and read goes through TLS.
  awaitable<void> AcceptTls(asio::ssl::context& context) {
    return tls_.emplace(socket_, context).async_handshake(Tls::server, use_awaitable);
  }
  awaitable<void> OpenTls(asio::ssl::context& context, const std::string& host) {
    SSL* session = tls_.emplace(socket_, context).native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
      SSL_set1_host(session, host.c_str());
      SSL_set_tlsext_host_name(session, host.c_str());
    }
    return tls_->async_handshake(Tls::client, use_awaitable);
  }
  bool has_tls() const { return tls_.has_value(); }

  // Between two messages, anything to read means that the other end has closed.
  bool IsIdle() {
    pollfd ready{socket_.native_handle(), POLLIN};
    return socket_.is_open() && poll(&ready, 1, 0) == 0;
  }

  void Close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  awaitable<size_t> Send(std::string_view bytes) {
    if (tls_) return asio::async_write(*tls_, asio::buffer(bytes), use_awaitable);
    return asio::async_write(socket_, asio::buffer(bytes), use_awaitable);
  }

  // The next bytes, whatever they are.
  awaitable<std::string> Read() {
    if (unread_.empty()) co_await Receive();
    co_return std::exchange(unread_, "");
  }

  // The next bytes of the parser's message. A piece never reaches from the header into the body.
  template <bool kIsRequest>
  awaitable<std::string> Read(http::parser<kIsRequest, http::buffer_body>& parser) {
    if (!parser.is_header_done()) {
      parser.body_limit(std::numeric_limits<uint64_t>::max());
      parser.header_limit(kBufferBytes);
    }
    while (true) {
      parser.get().body().data = scratch_.data();
      parser.get().body().size = scratch_.size();
      error_code error;
      const size_t used = unread_.empty() ? 0 : parser.put(asio::buffer(unread_), error);
      if (error && error != http::error::need_more && error != http::error::need_buffer)
        throw boost::system::system_error(error);
      if (used > 0) {
        std::string piece = unread_.substr(0, used);
        unread_.erase(0, used);
        co_return piece;
      }
      if (unread_.size() > kBufferBytes) throw std::length_error("a line of HTTP is too long");
      co_await Receive();
    }
  }

  template <typename Parser>
  awaitable<std::string> ReadHeader(Parser& parser) {
    std::string header;
    while (!parser.is_header_done()) header += co_await Read(parser);
    co_return header;
  }

 private:
  using Tls = asio::ssl::stream<tcp::socket&>;
  static constexpr size_t kBufferBytes = 64 << 10;

  void SendAtOnce() {
    error_code not_open;
    std::ignore = socket_.set_option(tcp::no_delay(true), not_open);
  }

  awaitable<void> Receive() {
    auto reading = tls_ ? tls_->async_read_some(asio::buffer(scratch_), use_awaitable)
                        : socket_.async_read_some(asio::buffer(scratch_), use_awaitable);
    const size_t size = co_await std::move(reading);
    unread_.append(scratch_.data(), size);
  }

  tcp::socket socket_;
  std::optional<Tls> tls_;
  std::string unread_;
  std::string scratch_ = std::string(kBufferBytes, '\0');
};

}  // namespace bench::proxy
