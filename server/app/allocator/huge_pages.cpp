// The server's operator new. An import fills large arrays once and then reads them at random. With the
// kernel's huge pages it takes a sixth less time, but most systems give those only to memory that asks.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
  // A smaller block need not hold a whole huge page of 2 MB.
  constexpr std::size_t kLeastLargeBlock = std::size_t{4} << 20;
  void* const block = std::malloc(size == 0 ? 1 : size);
  if (block == nullptr) throw std::bad_alloc();
  if (size >= kLeastLargeBlock) {
    const std::uintptr_t lead = reinterpret_cast<std::uintptr_t>(block) % getpagesize();
    madvise(static_cast<char*>(block) - lead, size + lead, MADV_HUGEPAGE);
  }
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
