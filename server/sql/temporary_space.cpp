#include "server/sql/temporary_space.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "common/error.h"
#include "common/text.h"
#include "server/import/cache.h"

namespace rankscope::sql {
namespace {

/// The size of the files of all statements of this program.
std::atomic<std::uint64_t> bytes_on_disk = 0;

}  // namespace

/// The system's own, for its clock and its random numbers, with another way to open files.
struct TemporarySpace::System : sqlite3_vfs {
  TemporarySpace& space;
};

/// It lies in SQLite's memory, and its static functions are called by SQLite.
struct TemporarySpace::File : sqlite3_file {
  TemporarySpace* space;
  int descriptor;
  std::uint64_t size;

  template <class Action>
  static int attempt(sqlite3_file* opened, Action action) noexcept {
    File& file = *static_cast<File*>(opened);
    try {
      return action(file);
    } catch (...) {
      file.space->failure_ = std::current_exception();
      return SQLITE_IOERR;
    }
  }

  void resize(std::uint64_t bytes) {
    const std::uint64_t most = space->allowance_.disk_bytes();
    const std::uint64_t before = std::exchange(size, bytes);
    const std::uint64_t total = bytes_on_disk += bytes - before;
    if (total <= most || bytes <= before) return;
    fail(ErrorCode::limit,
         "SQL needs more than {} of temporary files; narrow the window, sum up with --each-process, or raise "
         "--memory, of which that is a multiple",
         readable_bytes(most));
  }

  static int open(sqlite3_vfs* system, const char* name, sqlite3_file* opened, int flags, int* granted) {
    static constexpr sqlite3_io_methods kMethods{
        .iVersion = 1,
        .xClose = close,
        .xRead = read,
        .xWrite = write,
        .xTruncate = truncate,
        .xSync = [](sqlite3_file*, int) { return SQLITE_OK; },
        .xFileSize = measure,
        .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
        .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
        .xCheckReservedLock = [](sqlite3_file*, int* is_locked) { return *is_locked = SQLITE_OK; },
        .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
        .xSectorSize = [](sqlite3_file*) { return 0; },
        .xDeviceCharacteristics = [](sqlite3_file*) { return 0; }};
    new (opened) File{{nullptr}, &static_cast<System*>(system)->space, -1, 0};
    if (name != nullptr) return SQLITE_CANTOPEN;
    return attempt(opened, [&](File& file) {
      std::string path = file.space->folder() / ".sql-XXXXXX";
      file.descriptor = mkostemp(path.data(), O_CLOEXEC);
      if (file.descriptor < 0) fail_system("write in", file.space->folder().string());
      unlink(path.c_str());  // So not even a server that is killed leaves it behind.
      file.pMethods = &kMethods;
      if (granted != nullptr) *granted = flags;
      return SQLITE_OK;
    });
  }

  static int close(sqlite3_file* opened) {
    return attempt(opened, [](File& file) {
      ::close(file.descriptor);
      file.resize(0);
      return SQLITE_OK;
    });
  }

  static int read(sqlite3_file* opened, void* to, int count, sqlite3_int64 offset) {
    return attempt(opened, [&](File& file) {
      for (std::span rest(static_cast<char*>(to), count); !rest.empty();) {
        const ssize_t done = pread(file.descriptor, rest.data(), rest.size(), offset);
        if (done < 0 && errno == EINTR) continue;
        if (done < 0) fail_system("read a temporary file in", file.space->folder().string());
        if (done == 0) {
          std::ranges::fill(rest, 0);
          return SQLITE_IOERR_SHORT_READ;
        }
        rest = rest.subspan(done);
        offset += done;
      }
      return SQLITE_OK;
    });
  }

  static int write(sqlite3_file* opened, const void* from, int count, sqlite3_int64 offset) {
    return attempt(opened, [&](File& file) {
      file.resize(std::max<std::uint64_t>(file.size, offset + count));
      for (std::span rest(static_cast<const char*>(from), count); !rest.empty();) {
        const ssize_t done = pwrite(file.descriptor, rest.data(), rest.size(), offset);
        if (done < 0 && errno == EINTR) continue;
        if (done < 0) fail_system("write a temporary file in", file.space->folder().string());
        rest = rest.subspan(done);
        offset += done;
      }
      return SQLITE_OK;
    });
  }

  static int truncate(sqlite3_file* opened, sqlite3_int64 bytes) {
    return attempt(opened, [&](File& file) {
      file.resize(bytes);
      if (ftruncate(file.descriptor, bytes) != 0)
        fail_system("write a temporary file in", file.space->folder().string());
      return SQLITE_OK;
    });
  }

  static int measure(sqlite3_file* opened, sqlite3_int64* bytes) {
    *bytes = static_cast<sqlite3_int64>(static_cast<File*>(opened)->size);
    return SQLITE_OK;
  }
};

TemporarySpace::TemporarySpace(const Trace& trace, Allowance allowance, std::exception_ptr& failure)
    : trace_(trace),
      allowance_(std::move(allowance)),
      failure_(failure),
      name_(fmt::format("rankscope-{}", static_cast<const void*>(this))) {
  const sqlite3_vfs* usual = sqlite3_vfs_find(nullptr);
  if (usual == nullptr) fail(ErrorCode::system, "SQLite does not start");
  system_ = std::make_unique<System>(
      System{{.iVersion = 2,
              .szOsFile = sizeof(File),
              .mxPathname = usual->mxPathname,
              .zName = name_.c_str(),
              .xOpen = File::open,
              .xDelete = [](sqlite3_vfs*, const char*, int) { return SQLITE_IOERR_DELETE; },
              .xAccess = usual->xAccess,
              .xFullPathname = usual->xFullPathname,
              .xRandomness = usual->xRandomness,
              .xSleep = usual->xSleep,
              .xCurrentTime = usual->xCurrentTime,
              .xGetLastError = usual->xGetLastError,
              .xCurrentTimeInt64 = usual->xCurrentTimeInt64},
             *this});
  sqlite3_vfs_register(system_.get(), 0);
}

TemporarySpace::~TemporarySpace() { sqlite3_vfs_unregister(system_.get()); }

const std::filesystem::path& TemporarySpace::folder() {
  if (folder_.empty()) {
    const bool is_cache = trace_.manifest().fingerprint != 0;
    const std::string& store = trace_.store().folder;
    folder_ = (is_cache ? std::filesystem::path(store) : cache_folder({store}, "sql", allowance_.cache_dir))
                  .parent_path();
  }
  return folder_;
}

}  // namespace rankscope::sql
