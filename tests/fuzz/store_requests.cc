#include "tests/fuzz/store_requests.h"

#include <absl/strings/str_replace.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "agent/store/proxy.h"
#include "base/subprocess.h"

namespace bench {
namespace {

UniqueFd ListenOnLoopback(sockaddr_in& address) {
  address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  UniqueFd listener(socket(AF_INET, SOCK_STREAM, 0));
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener.get(), general, size) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), general, &size) != 0) {
    abort();
  }
  return listener;
}

// Ends with a reset, since thousands of closed connections a second would use up the ports.
void SendAndDrain(UniqueFd peer, std::string_view bytes) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(peer.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  send(peer.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  shutdown(peer.get(), SHUT_WR);
  for (std::string buffer; peer.is_open();) ReadSome(peer, buffer);
}

struct ProxiedStore {
  ProxiedStore() {
    sockaddr_in store{};
    std::thread([listener = ListenOnLoopback(store)] {
      while (true) {
        SendAndDrain(UniqueFd(accept(listener.get(), nullptr, nullptr)),
                     "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
      }
    }).detach();
    port = std::to_string(ntohs(store.sin_port));
    proxy =
        StoreProxy::Create({.store = {"http", "127.0.0.1", port}, .guard = {"/bucket", "own/"}});
    proxy->Serve(ListenOnLoopback(address));
  }

  std::string port;
  sockaddr_in address{};
  std::unique_ptr<StoreProxy> proxy;
};

}  // namespace

void SendToStoreProxy(const std::string& bytes) {
  static const auto* const store = new ProxiedStore();
  UniqueFd client(socket(AF_INET, SOCK_STREAM, 0));
  const auto* address = reinterpret_cast<const sockaddr*>(&store->address);
  // libFuzzer's timer interrupts system calls.
  if (TEMP_FAILURE_RETRY(connect(client.get(), address, sizeof store->address)) != 0) abort();
  SendAndDrain(std::move(client),
               absl::StrReplaceAll(bytes, {{"STORE", "127.0.0.1:" + store->port}}));
}

}  // namespace bench
