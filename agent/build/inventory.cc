#include "agent/build/inventory.h"

#include <sys/stat.h>

#include <set>

#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr int kMaxDepth = 64;

class Walk {
 public:
  Walk(const fs::path& root, const std::string& owner, int64_t max_bytes,
       const Cancelled& cancelled)
      : root_(root), owner_(owner), bytes_left_(max_bytes), cancelled_(cancelled) {}

  absl::StatusOr<std::string> Digest(const fs::path& name, int depth) {
    if (cancelled_ && cancelled_()) return Interrupted();
    std::error_code error;
    const fs::file_status status = fs::symlink_status(root_ / name, error);
    if (error) return Refuse(name, "which can't be read");
    if (fs::is_symlink(status)) return Link(name);
    if (fs::is_directory(status)) return Folder(name, depth);
    if (!fs::is_regular_file(status)) return Refuse(name, "which is a pipe, socket or device");

    bytes_left_ -= static_cast<int64_t>(fs::file_size(root_ / name, error));
    if (bytes_left_ < 0) return Refuse(name, "which takes its files past max_disk_gb");
    const absl::StatusOr<std::string> content = Sha256OfFile(root_ / name);
    if (!content.ok()) return Refuse(name, "which can't be read");
    const bool runs = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    return Sha256((runs ? "program " : "file ") + *content);
  }

  const std::string& incident() const { return incident_; }

 private:
  absl::Status Refuse(const fs::path& name, const std::string& why) const {
    return Failure("{} left {}, {}.", owner_, Quote(name.string(), 80), why);
  }

  std::string Link(const fs::path& name) {
    std::error_code ignored;
    const fs::path target = fs::read_symlink(root_ / name, ignored);
    const fs::path leads_to = (name.parent_path() / target).lexically_normal();
    if (incident_.empty() && (leads_to.is_absolute() || leads_to.string().starts_with(".."))) {
      incident_ =
          fmt::format("left the symlink {} to {}, which is followed only inside the sandbox",
                      Quote(name.string(), 80), Quote(target.string(), 80));
    }
    return Sha256("link " + target.string());
  }

  absl::StatusOr<std::string> Folder(const fs::path& name, int depth) {
    if (depth > kMaxDepth) {
      return Refuse(name, fmt::format("which is more than {} folders deep", kMaxDepth));
    }
    std::set<std::string> children;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(root_ / name, error)) {
      children.insert(entry.path().filename());
    }
    if (error) return Refuse(name, "which can't be read");
    std::string digest = Sha256("folder");
    for (const std::string& child : children) {
      ASSIGN_OR_RETURN(const std::string own, Digest(name / child, depth + 1));
      digest = Sha256(fmt::format("{}{}{}", digest, own, child));
    }
    return digest;
  }

  const fs::path& root_;
  const std::string& owner_;
  int64_t bytes_left_;
  const Cancelled& cancelled_;
  std::string incident_;
};

}  // namespace

std::string Inventory::Stamp(const fs::path& folder) {
  std::string stamp;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    struct stat file{};
    lstat(entry->path().c_str(), &file);
    stamp = Sha256(fmt::format("{} {} {} {}.{}", stamp, entry->path().filename().string(),
                               file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec));
  }
  return Sha256(stamp);
}

absl::StatusOr<Inventory> Inventory::Take(const fs::path& folder, const std::string& owner,
                                          int64_t max_bytes, const Cancelled& cancelled) {
  Walk walk(folder, owner, max_bytes, cancelled);
  ASSIGN_OR_RETURN(std::string digest, walk.Digest("", 0));
  return Inventory{std::move(digest), walk.incident()};
}

}  // namespace bench
