// bench-nft-reader
//
// Reading nftables takes CAP_NET_ADMIN, which could also change it. So that right is given to this
// program, which takes no argument, input or variable.
//
// It prints a line with the ruleset's generation and the length of its listing. Then come that
// listing, as from `nft list ruleset`, and the one from `nft --stateless list ruleset`.
#include <libmnl/libmnl.h>
#include <libnftnl/gen.h>
#include <linux/netfilter/nf_tables.h>
#include <nftables/libnftables.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

namespace {

template <typename Object, typename Free>
std::unique_ptr<Object, Free> Own(Object* object, Free free) {
  return {object, free};
}

// It rises with every change, so it shows one that was undone.
std::optional<uint32_t> ReadGeneration() {
  constexpr uint32_t kSequence = 1;
  const auto netlink = Own(mnl_socket_open(NETLINK_NETFILTER), mnl_socket_close);
  const auto generation = Own(nftnl_gen_alloc(), nftnl_gen_free);
  if (!netlink || !generation || mnl_socket_bind(netlink.get(), 0, MNL_SOCKET_AUTOPID) < 0) {
    return std::nullopt;
  }
  alignas(nlmsghdr) std::array<char, 8192> buffer{};
  const nlmsghdr* request =
      nftnl_nlmsg_build_hdr(buffer.data(), NFT_MSG_GETGEN, AF_UNSPEC, 0, kSequence);
  if (mnl_socket_sendto(netlink.get(), request, request->nlmsg_len) < 0) return std::nullopt;
  const ssize_t size = mnl_socket_recvfrom(netlink.get(), buffer.data(), buffer.size());
  const auto parse = [](const nlmsghdr* answer, void* into) {
    return nftnl_gen_nlmsg_parse(answer, static_cast<nftnl_gen*>(into)) < 0 ? MNL_CB_ERROR
                                                                            : MNL_CB_OK;
  };
  if (size < 0 ||
      mnl_cb_run(buffer.data(), size, kSequence, mnl_socket_get_portid(netlink.get()), parse,
                 generation.get()) < 0 ||
      !nftnl_gen_is_set(generation.get(), NFTNL_GEN_ID)) {
    return std::nullopt;
  }
  return nftnl_gen_get_u32(generation.get(), NFTNL_GEN_ID);
}

// A call that fails prints nothing, as an empty ruleset does, so its status counts.
std::optional<std::string> List(unsigned flags) {
  const auto nft = Own(nft_ctx_new(NFT_CTX_DEFAULT), nft_ctx_free);
  if (!nft || nft_ctx_buffer_output(nft.get()) != 0) return std::nullopt;
  nft_ctx_output_set_flags(nft.get(), flags);
  if (nft_run_cmd_from_buffer(nft.get(), "list ruleset") != 0) return std::nullopt;
  const char* listing = nft_ctx_get_output_buffer(nft.get());
  return listing == nullptr ? "" : listing;
}

int Fail(const char* why) {
  std::fprintf(stderr, "%s\n", why);
  return 3;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc != 1) return Fail("bench-nft-reader takes no arguments.");
  clearenv();  // With XTABLES_LIBDIR, libnftables would load the caller's code.
  constexpr int kTries = 3;
  for (int tried = 0; tried < kTries; ++tried) {
    const std::optional<uint32_t> generation = ReadGeneration();
    if (!generation) {
      std::perror("nftables");
      return 3;
    }
    const std::optional<std::string> plain = List(0);
    const std::optional<std::string> stateless = List(NFT_CTX_OUTPUT_STATELESS);
    if (!plain || !stateless) return Fail("the ruleset can't be listed");
    if (ReadGeneration() != generation) continue;
    std::printf("%u %zu\n%s%s", *generation, plain->size(), plain->c_str(), stateless->c_str());
    return std::fflush(stdout) == 0 ? 0 : Fail("the ruleset can't be printed");
  }
  return Fail("the ruleset keeps changing");
}
