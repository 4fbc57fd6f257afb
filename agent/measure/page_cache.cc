#include "agent/measure/page_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/unique_fd.h"

namespace bench {

void DropFromPageCache(const fs::path& folder) {
  // A smaller one is mapped almost whole in any case, and thousands of them are slow to read again.
  constexpr uintmax_t kLargeBytes = 256 << 10;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (entry->is_symlink(error) || !entry->is_regular_file(error) ||
        entry->file_size(error) < kLargeBytes) {
      continue;
    }
    const UniqueFd file(open(entry->path().c_str(), O_RDONLY | O_CLOEXEC));
    fdatasync(file.get());  // Pages that are still to be written would stay.
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
  }
}

}  // namespace bench
