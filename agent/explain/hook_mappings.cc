// Part of libbench-hook.so, which every process of a sampled harness loads.
//
// perf keeps a process's old mappings after an exec, and takes the lowest one of a library for that
// library's base. So it often can't unwind through libc. One large mapping, which costs no memory,
// covers the place of the old ones, and makes perf forget them.

#include <sys/mman.h>

#include <cstddef>

namespace {

[[gnu::constructor]] void CoverOldMappings() {
  constexpr size_t kRangeOfRandomAddresses = size_t{1} << 44;
  void* cover = mmap(nullptr, kRangeOfRandomAddresses, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (cover != MAP_FAILED) munmap(cover, kRangeOfRandomAddresses);
}

}  // namespace
