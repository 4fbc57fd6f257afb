#include "security/pki/signature.h"

#include <gtest/gtest.h>

#include "agent/journal.h"
#include "tests/check.h"

namespace bench {
namespace {

TEST(Signature, NoChangedByteOfAnyEventVerifies) {
  const TemporaryFolder state = Must(TemporaryFolder::Create(testing::TempDir()));
  const LocalSigner signer(state.path());
  const KeyPair pair = Must(signer.Open(absl::FromUnixSeconds(1'800'000'000)));
  const std::string authority = Must(ReadFile(signer.AuthorityFile(), kMiB));
  v1::JobSpec spec;
  spec.mutable_base()->set_commit("abc");

  Journal journal(7, spec);
  journal.Record([](v1::Event& event) {
    v1::Sample& sample = *event.mutable_pair()->mutable_base()->add_samples();
    sample.set_elapsed_ms(12.5);
    for (const char* name : {"a", "b", "c"}) (*sample.mutable_metrics())[name] = 3;
  });
  journal.End({}, 1, pair.certificate,
              [&](const std::string& text) { return Sign(pair.key, text); });
  v1::RunnerState sent;
  journal.AddTo(sent);

  const auto verifies = [&](int64_t job, const v1::RunnerState& stored) {
    Transcript transcript(job, spec);
    for (const v1::Event& event : stored.events()) transcript.Add(event);
    const v1::Signature& signature = stored.events(1).signature();
    return CheckSignature(transcript.Statement(), signature.value(), signature.certificate(),
                          authority)
        .ok();
  };
  ASSERT_TRUE(verifies(7, sent));
  EXPECT_FALSE(verifies(8, sent));
  const google::protobuf::LogSilencer broken_utf8;
  for (int index = 0; index < sent.events_size(); ++index) {
    const std::string bytes = sent.events(index).SerializeAsString();
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] ^= 1;
      v1::RunnerState stored = sent;
      EXPECT_FALSE(stored.mutable_events(index)->ParseFromString(changed) && verifies(7, stored))
          << "event " << index << ", byte " << at;
    }
  }
}

}  // namespace
}  // namespace bench
