#include "proto/transcript.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <openssl/sha.h>

#include <array>

namespace bench {
namespace {

// The SHA-256 of `before` and then the message, with its maps in the order of their keys.
std::string Chain(std::string before, const google::protobuf::Message& message) {
  {
    google::protobuf::io::StringOutputStream stream(&before);
    google::protobuf::io::CodedOutputStream coder(&stream);
    coder.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&coder);
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(before.data()), before.size(), digest.data());
  return {digest.begin(), digest.end()};
}

}  // namespace

Transcript::Transcript(int64_t job, const v1::JobSpec& spec)
    : digest_(Chain("job " + std::to_string(job) + "\n", spec)) {}

void Transcript::Add(const v1::Event& event) {
  if (event.has_log()) return;
  v1::Event covered = event;
  if (covered.has_signature()) covered.mutable_signature()->clear_value();
  digest_ = Chain(digest_, covered);
}

// The prefix keeps this apart from what the same key signs for TLS.
std::string Transcript::Statement() const { return "Delta Bench result\n" + digest_; }

}  // namespace bench
