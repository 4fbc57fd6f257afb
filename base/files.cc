#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/subprocess.h"
#include "base/text.h"
#include "base/unique_fd.h"

namespace bench {
namespace {

absl::Status Check(const std::error_code& error, std::string_view action, const fs::path& path) {
  if (!error) return absl::OkStatus();
  return SystemError(fmt::format("{} {}", action, path.string()), error.value());
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path, size_t max_bytes) {
  const auto unreadable = [&](int error) {
    return BadInput("cannot read {}: {}", path.string(), std::generic_category().message(error));
  };
  const auto too_large = [&] {
    return BadInput("{} is larger than the limit of {} MiB", path.string(), max_bytes / kMiB);
  };
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return unreadable(errno);
  std::string content;
  std::error_code no_size;  // Pipes have none.
  if (const size_t size = fs::file_size(path, no_size); !no_size) {
    if (size > max_bytes) return too_large();
    content.reserve(size);
  }
  std::array<char, 65536> buffer;
  while (const ssize_t got = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (got < 0) return unreadable(errno);
    content.append(buffer.data(), got);
    if (content.size() > max_bytes) return too_large();
  }
  return content;
}

absl::StatusOr<std::string> ReadText(const fs::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMiB));
  return std::string(WithoutByteOrderMark(text));
}

std::string ReadSystemFile(const fs::path& path) {
  return std::string(Trim(ReadFile(path, 16 * kMiB).value_or("")));
}

absl::Status WriteFile(const fs::path& path, std::string_view content, Readers readers) {
  if (path.has_parent_path()) RETURN_IF_ERROR(MakeFolders(path.parent_path()));
  const fs::path staged = fmt::format("{}.{}.part", path.string(), gettid());
  unlink(staged.c_str());
  const UniqueFd file(open(staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                           readers == Readers::kOwner ? 0600 : 0666));
  while (file.is_open() && !content.empty()) {
    const ssize_t taken = TEMP_FAILURE_RETRY(write(file.get(), content.data(), content.size()));
    if (taken < 0) break;
    content.remove_prefix(taken);
  }
  const bool whole = file.is_open() && content.empty() && fsync(file.get()) == 0;
  absl::Status written = whole ? Rename(staged, path) : SystemError("write " + path.string());
  if (!written.ok()) RemoveTree(staged).IgnoreError();
  return written;
}

absl::StatusOr<std::string> ReadSecret(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadText(file));
  std::string secret(Trim(text));
  if (secret.empty()) return BadInput("{} is empty. Put the secret in it.", file.string());
  if (secret.find('\0') != std::string::npos)
    return BadInput("{} is not UTF-8 text. Save it as that.", file.string());
  return secret;
}

absl::StatusOr<fs::path> PathWithin(const fs::path& folder, const fs::path& name) {
  if (name.is_relative() && std::ranges::find(name, "..") == name.end()) return folder / name;
  return BadInput("the name {} leads out of its folder.", Quote(name.string()));
}

fs::path RelativeTo(const fs::path& inner, const fs::path& outer) {
  const fs::path relative = inner.lexically_relative(outer);
  return relative.empty() || *relative.begin() == ".." ? fs::path() : relative;
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

absl::Status MakeFolders(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return Check(error, "create", path);
}

absl::Status Rename(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  return Check(error, "write", to);
}

// Unlike std::filesystem, these programs cope with a tree of any depth.
absl::Status RemoveTree(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error != std::errc::directory_not_empty) return Check(error, "remove", path);
  const Command remove{{"/bin/rm", "-rf", "--", path}};
  ASSIGN_OR_RETURN(Completed done, Run(remove));
  if (done.succeeded()) return absl::OkStatus();
  RETURN_IF_ERROR(Run({{"/bin/chmod", "-fR", "u+rwX", "--", path}}).status());
  ASSIGN_OR_RETURN(done, Run(remove));
  if (done.succeeded()) return absl::OkStatus();
  return Outage("cannot remove {}: {}", path.string(), Shorten(PrintableLine(done.errors), 300));
}

absl::StatusOr<TemporaryFolder> TemporaryFolder::Create(const fs::path& parent) {
  RETURN_IF_ERROR(MakeFolders(parent));
  std::string path = parent / "XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return SystemError("create a folder in " + parent.string());
  return TemporaryFolder(path);
}

TemporaryFolder::~TemporaryFolder() {
  if (!path_.empty()) Contained([&] { return RemoveTree(path_); }).IgnoreError();
}

}  // namespace bench
