#include "server/base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>

#include "common/error.h"

namespace rankscope {
namespace {

const auto kSystemPage = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
std::atomic<bool> mapping_was_cut = false;

void replace_lost_page(int /*signal*/, siginfo_t* cause, void* /*context*/) {
  char* page =
      static_cast<char*>(cause->si_addr) - reinterpret_cast<std::uintptr_t>(cause->si_addr) % kSystemPage;
  mapping_was_cut = true;
  if (cause->si_code != BUS_ADRERR ||
      mmap(page, kSystemPage, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
    std::signal(SIGBUS, SIG_DFL);
    std::raise(SIGBUS);
  }
}

void survive_lost_pages() {
  struct sigaction action {};
  action.sa_sigaction = replace_lost_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

void MappedFile::check_none_was_cut() {
  if (mapping_was_cut.load(std::memory_order_relaxed)) {
    fail(ErrorCode::unavailable,
         "a file of the trace was cut short while it was open; start the server again");
  }
}

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  survive_lost_pages();
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_system("read", path_);
  struct stat status {};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const auto size = regular ? static_cast<std::size_t>(status.st_size) : 0;
  void* address = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0) : nullptr;
  const int cause = errno;
  close(descriptor);
  errno = cause;
  if (!regular) fail(ErrorCode::unsupported, "cannot read {}: it is not a regular file", path_);
  if (address == MAP_FAILED) fail_system("map", path_);
  bytes_ = {static_cast<const char*>(address), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::expect_random_access() const {
  if (!bytes_.empty()) madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_RANDOM);
}

void MappedFile::prefetch(std::string_view part) {
  const std::uintptr_t lead = reinterpret_cast<std::uintptr_t>(part.data()) % kSystemPage;
  madvise(const_cast<char*>(part.data()) - lead, part.size() + lead, MADV_WILLNEED);
}

}  // namespace rankscope
