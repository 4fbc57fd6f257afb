#include "provisioning/approvers.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

namespace bench {
namespace {

// A signature for anything else, such as a commit, is no approval.
constexpr const char* kNamespace = "delta-bench-provision";
constexpr size_t kMaxSignatures = 20;

struct Approval {
  std::string name;
  std::string signature;
  std::string fingerprint;
};

// Whether it succeeded.
absl::StatusOr<bool> RunKeygen(std::vector<std::string> arguments,
                               const std::vector<int>& descriptors) {
  arguments.insert(arguments.begin(), {"ssh-keygen", "-n", kNamespace, "-Y"});
  absl::StatusOr<Child> child = Child::Start({arguments}, descriptors);
  if (!child.ok()) return Outage("cannot run ssh-keygen. Install openssh-client.");
  return child->Wait() == 0;
}

}  // namespace

std::string NormalName(std::string_view name) { return Lowercase(PrintableLine(Trim(name))); }

absl::StatusOr<std::string> SignRequest(const ApprovalRequest& request, const fs::path& key,
                                        const fs::path& scratch) {
  RETURN_IF_ERROR(WriteFile(scratch / "approval", request.Statement()));
  ASSIGN_OR_RETURN(const bool is_signed, RunKeygen({"sign", "-q", "-f", key, scratch / "approval"},
                                                   {STDIN_FILENO, -1, STDERR_FILENO}));
  if (!is_signed)
    return BadInput(
        "ssh-keygen cannot sign with {}. Name a private key, or a public one whose key is in your "
        "ssh-agent.",
        key.string());
  return ReadFile(scratch / "approval.sig", kMiB);
}

absl::StatusOr<Approvers> Approvers::Load(const fs::path& file, const fs::path& scratch) {
  const absl::StatusOr<std::string> text = ReadText(file);
  if (!text.ok())
    return Failure("{}. It must list who may approve, as `NAME ssh-ed25519 AAAA...` lines.",
                   Message(text.status()));
  // ssh-keygen minds the letter case of a name, which starts each line.
  std::string normal;
  for (const std::string& saved : Split(*text, '\n')) {
    const std::string line(Trim(saved));
    const size_t end = std::min(
        line.starts_with('"') ? line.find('"', 1) : line.find_first_of(" \t"), line.size());
    normal += Lowercase(line.substr(0, end)) + line.substr(end) + "\n";
  }
  RETURN_IF_ERROR(WriteFile(scratch / "approvers", normal));
  return Approvers(scratch);
}

absl::StatusOr<std::string> Approvers::Fingerprint(const ApprovalRequest& request,
                                                   const std::string& name,
                                                   const std::string& signature) const {
  RETURN_IF_ERROR(WriteFile(scratch_ / "statement", request.Statement()));
  std::string unix_lines = signature;
  std::erase(unix_lines, '\r');
  RETURN_IF_ERROR(WriteFile(scratch_ / "signature", unix_lines));
  const UniqueFd statement(open((scratch_ / "statement").c_str(), O_RDONLY | O_CLOEXEC));
  ASSIGN_OR_RETURN(Pipe said, Pipe::Create());
  ASSIGN_OR_RETURN(const bool is_good, RunKeygen({"verify", "-f", scratch_ / "approvers", "-I",
                                                  name, "-s", scratch_ / "signature"},
                                                 {statement.get(), said.write_end.get(), -1}));
  if (!is_good) return "";
  said.write_end.Close();
  // Good "NAMESPACE" signature for NAME with TYPE key FINGERPRINT
  std::string buffer;
  const std::string_view line = Trim(ReadSome(said.read_end, buffer));
  return std::string(line.substr(line.rfind(' ') + 1));
}

absl::StatusOr<std::string> Approvers::Check(const ApprovalRequest& request,
                                             const std::string& name, const std::string& signature,
                                             const std::vector<std::string>& barred) const {
  ASSIGN_OR_RETURN(std::string fingerprint, Fingerprint(request, name, signature));
  if (fingerprint.empty())
    return Failure("it is not a signature of this request by a key that `approvers` lists for {}.",
                   Quote(name));
  for (const std::string& other : barred) {
    ASSIGN_OR_RETURN(const std::string theirs, Fingerprint(request, NormalName(other), signature));
    if (!theirs.empty())
      return Failure("its key is that of {}, and nobody approves their own request.", Quote(other));
  }
  return fingerprint;
}

absl::StatusOr<std::vector<std::string>> Approvers::FindTwo(
    const ApprovalRequest& request, const std::string& actor,
    const std::vector<std::string>& expected) const {
  const std::vector<std::string> signers = request.SignerNames();
  if (signers.size() > kMaxSignatures)
    return Failure("there are more than the limit of {} signatures. Remove some.", kMaxSignatures);
  std::vector<Approval> good;
  std::string notes;
  for (const std::string& signer : signers) {
    Approval approval{NormalName(signer),
                      ReadFile(request.SignatureFile(signer), kMiB).value_or("")};
    const absl::StatusOr<std::string> checked =
        Check(request, approval.name, approval.signature, {request.requester, actor});
    if (absl::IsUnavailable(checked.status())) return checked.status();
    notes += fmt::format("\n  {}: {}", approval.name,
                         checked.ok() ? "signed with " + *checked : Message(checked.status()));
    approval.fingerprint = checked.value_or("");
    if (checked.ok()) good.push_back(std::move(approval));
  }
  // Whoever has a key under both names could have made both.
  const auto could_sign_as = [&](const Approval& one, const Approval& other) {
    return one.fingerprint == other.fingerprint ||
           !Fingerprint(request, other.name, one.signature).value_or("?").empty();
  };
  for (const Approval& first : good) {
    for (const Approval& second : good) {
      const auto has_signed = [&](const std::string& name) {
        return name == first.name || name == second.name;
      };
      if (first.name >= second.name || !std::ranges::all_of(expected, has_signed)) continue;
      if (!could_sign_as(first, second) && !could_sign_as(second, first))
        return std::vector{first.name, second.name};
    }
  }
  return Failure("it takes two approvers with different names and keys{}.{}",
                 expected.empty()
                     ? ""
                     : ", and DELTA_BENCH_APPROVER_1 or _2 asks for " + Join(expected, " and "),
                 notes.empty() ? " Nobody has signed yet." : notes);
}

}  // namespace bench
