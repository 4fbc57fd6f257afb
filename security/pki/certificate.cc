#include "security/pki/certificate.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>

#include "base/text.h"
#include "security/pki/openssl_objects.h"

namespace bench {
namespace {

// So that a machine whose clock is behind still accepts a new certificate.
constexpr absl::Duration kBackdating = absl::Hours(24);
constexpr int kSerialBits = 127;
constexpr std::array kRoleNames = {"authority", "controller", "runner", "operator"};

std::string SubjectField(const X509& certificate, int field) {
  std::array<char, 256> text{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(&certificate), field, text.data(), text.size());
  return text.data();
}

absl::Time TimeOf(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return absl::FromTM(parts, absl::UTCTimeZone());
}

bool SetSubject(X509& certificate, const Identity& identity) {
  const auto add = [&](int field, const std::string& text) {
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(&certificate), field, MBSTRING_UTF8,
                                      reinterpret_cast<const unsigned char*>(text.c_str()), -1, -1,
                                      0) == 1;
  };
  return add(NID_organizationalUnitName, RoleName(identity.role)) &&
         add(NID_commonName, identity.name) &&
         add(NID_serialNumber, std::to_string(absl::ToUnixMicros(identity.enrolled)));
}

std::string AlternativeNames(const std::vector<std::string>& hosts) {
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    in6_addr parsed{};
    const bool is_ip = inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
                       inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
    names.push_back((is_ip ? "IP:" : "DNS:") + host);
  }
  return Join(names, ",");
}

bool AddExtensions(X509& certificate, X509& issuer, const CertificateOrder& order) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, &issuer, &certificate, nullptr, nullptr, 0);
  const auto add = [&](int kind, const std::string& value) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()));
    return extension && X509_add_ext(&certificate, extension.get(), -1) == 1;
  };
  if (!add(NID_subject_key_identifier, "hash")) return false;
  if (order.identity.role == Role::kAuthority) {
    return add(NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
           add(NID_key_usage, "critical,keyCertSign");
  }
  // With these uses, no runner can pose as the controller.
  const bool serves = order.identity.role == Role::kController;
  return add(NID_authority_key_identifier, "keyid") &&
         add(NID_basic_constraints, "critical,CA:FALSE") &&
         add(NID_key_usage, "critical,digitalSignature") &&
         add(NID_ext_key_usage, serves ? "serverAuth" : "clientAuth") &&
         (!serves || add(NID_subject_alt_name, AlternativeNames(order.hosts)));
}

absl::StatusOr<std::string> DateAndSign(X509& certificate, EVP_PKEY& key, absl::Time now,
                                        absl::Duration lifetime) {
  const Owned<BIGNUM, BN_free> serial(BN_new());
  const bool done =
      BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
      BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(&certificate)) != nullptr &&
      ASN1_TIME_set(X509_getm_notBefore(&certificate), absl::ToTimeT(now - kBackdating)) !=
          nullptr &&
      ASN1_TIME_set(X509_getm_notAfter(&certificate), absl::ToTimeT(now + lifetime)) != nullptr &&
      X509_sign(&certificate, &key, EVP_sha256()) > 0;
  if (!done) return OpensslError();
  return Written([&](BIO* sink) { return PEM_write_bio_X509(sink, &certificate); });
}

}  // namespace

std::string RoleName(Role role) { return kRoleNames.at(static_cast<size_t>(role)); }

absl::StatusOr<Certificate> Certificate::Parse(const std::string& pem) {
  ASSIGN_OR_RETURN(const X509Pointer read, ReadX509(pem));
  const auto* role = std::ranges::find(kRoleNames, SubjectField(*read, NID_organizationalUnitName));
  int64_t enrolled = 0;
  if (role == kRoleNames.end() ||
      !absl::SimpleAtoi(SubjectField(*read, NID_serialNumber), &enrolled)) {
    return BadInput("the certificate was not made by Delta Bench");
  }
  return Certificate{
      {static_cast<Role>(role - kRoleNames.begin()),
       PrintableLine(SubjectField(*read, NID_commonName)), absl::FromUnixMicros(enrolled)},
      TimeOf(X509_get0_notBefore(read.get())) + kBackdating,
      TimeOf(X509_get0_notAfter(read.get()))};
}

absl::StatusOr<KeyPair> Issue(const CertificateOrder& order, const KeyPair* signer) {
  X509Pointer signer_certificate;
  Key signer_key;
  if (signer != nullptr) {
    ASSIGN_OR_RETURN(signer_certificate, ReadX509(signer->certificate));
    ASSIGN_OR_RETURN(signer_key, ReadKey(signer->key));
  }
  const Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const X509Pointer made(X509_new());
  X509* issuer = signer == nullptr ? made.get() : signer_certificate.get();
  if (!key || !made || X509_set_version(made.get(), X509_VERSION_3) != 1 ||
      X509_set_pubkey(made.get(), key.get()) != 1 || !SetSubject(*made, order.identity) ||
      X509_set_issuer_name(made.get(), X509_get_subject_name(issuer)) != 1 ||
      !AddExtensions(*made, *issuer, order)) {
    return OpensslError();
  }
  KeyPair pair;
  ASSIGN_OR_RETURN(pair.certificate, DateAndSign(*made, signer == nullptr ? *key : *signer_key,
                                                 order.identity.enrolled, order.lifetime));
  const auto write_key = [&](BIO* sink) {
    return PEM_write_bio_PrivateKey(sink, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  };
  ASSIGN_OR_RETURN(pair.key, Written(write_key));
  return pair;
}

absl::StatusOr<std::string> Reissue(const std::string& certificate, const KeyPair& signer,
                                    absl::Time now) {
  ASSIGN_OR_RETURN(const Certificate old, Certificate::Parse(certificate));
  ASSIGN_OR_RETURN(const X509Pointer renewed, ReadX509(certificate));
  ASSIGN_OR_RETURN(const Key key, ReadKey(signer.key));
  return DateAndSign(*renewed, *key, now, old.expires - old.issued);
}

absl::Status CheckKeyPair(const KeyPair& pair, const std::string& authority) {
  ASSIGN_OR_RETURN(const X509Pointer certificate, ReadX509(pair.certificate));
  ASSIGN_OR_RETURN(const Key key, ReadKey(pair.key));
  ASSIGN_OR_RETURN(const X509Pointer signer, ReadX509(authority));
  const bool matches = X509_check_private_key(certificate.get(), key.get()) == 1;
  const bool is_signed = X509_verify(certificate.get(), X509_get0_pubkey(signer.get())) == 1;
  ERR_clear_error();
  if (!matches) return BadInput("the key does not belong to the certificate");
  if (!is_signed) return BadInput("the certificate is from another installation than the CA's");
  return absl::OkStatus();
}

}  // namespace bench
