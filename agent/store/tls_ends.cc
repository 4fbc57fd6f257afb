#include "agent/store/tls_ends.h"

#include <absl/time/clock.h>

#include <boost/asio/ssl/context.hpp>

#include "security/pki/certificate.h"

namespace bench {

absl::StatusOr<TlsEnds> TlsEnds::Create(const Origin& store, bool verifies_store,
                                        const fs::path& authority_file) {
  namespace ssl = boost::asio::ssl;
  const absl::Duration longest_job = absl::Hours(90 * 24);
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(const KeyPair authority,
                   Issue({{Role::kAuthority, "Delta Bench sandbox", now}, longest_job}, nullptr));
  ASSIGN_OR_RETURN(
      const KeyPair own,
      Issue({{Role::kController, "store", now}, longest_job, {store.BareHost()}}, &authority));
  RETURN_IF_ERROR(WriteFile(authority_file, authority.certificate));
  return Contained([&]() -> absl::StatusOr<TlsEnds> {
    TlsEnds ends{std::make_shared<ssl::context>(ssl::context::tls_server),
                 std::make_shared<ssl::context>(ssl::context::tls_client)};
    ends.as_store->use_certificate_chain(boost::asio::buffer(own.certificate));
    ends.as_store->use_private_key(boost::asio::buffer(own.key), ssl::context::pem);
    ends.as_client->set_default_verify_paths();
    ends.as_client->set_verify_mode(verifies_store ? ssl::verify_peer : ssl::verify_none);
    return ends;
  });
}

}  // namespace bench
