#include "client/output/download.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "common/error.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

namespace fs = std::filesystem;

bool stays_inside(const std::string& path) {
  const fs::path parts(path);
  const auto is_odd = [](const fs::path& part) { return part.empty() || part == "." || part == ".."; };
  return !path.empty() && path.find('\0') == std::string::npos && parts.is_relative() &&
         std::none_of(parts.begin(), parts.end(), is_odd);
}

fs::path named_absolutely(const fs::path& destination) {
  fs::path path = fs::absolute(destination);
  if (!path.has_filename()) path = path.parent_path();
  return path.filename() == "." ? path.parent_path() : path;
}

}  // namespace

Download::Download(const fs::path& destination, bool is_folder)
    : destination_(named_absolutely(destination)),
      is_folder_(is_folder),
      staging_(destination_.parent_path(), ".rankscope-download") {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(destination_, ignored);
  if (exists(status) && !(is_folder && is_directory(status) && fs::is_empty(destination_))) fail_as_taken();
}

void Download::add(const std::string& path, std::string_view bytes) {
  if (!out_ || path != path_) begin_file(path);
  if (out_) out_->write(bytes);
}

void Download::begin_file(const std::string& path) {
  if (is_folder_ ? !stays_inside(path) : !path.empty())
    fail(ErrorCode::denied, "the server sent a file '{}', which is no part of an export", printable(path));
  end_file();
  path_ = path;
  const fs::path file = is_folder_ ? content() / path : content();
  const std::string name = is_folder_ ? destination_ / printable(path) : destination_;
  std::error_code ignored;  // open names the cause.
  fs::create_directories(file.parent_path(), ignored);
  file_ = Descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_) fail_system("write to", name);
  out_.emplace(file_.get(), name);
}

void Download::end_file() {
  if (!out_) return;
  out_->flush();
  // A network file system may report a full disk only when a descriptor is closed.
  if (close(dup(file_.get())) != 0) fail_system("write to", destination_.string());
  out_.reset();
}

void Download::publish() {
  end_file();
  // A rename would replace a file, so an empty one of our own claims the name first.
  if (!is_folder_ && !Descriptor(open(destination_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
    errno == EEXIST ? fail_as_taken() : fail_system("create", destination_.string());
  }
  if (rename(content().c_str(), destination_.c_str()) == 0) return;
  const int cause = errno;
  if (!is_folder_) unlink(destination_.c_str());
  if (cause == ENOTEMPTY || cause == EEXIST || cause == ENOTDIR) fail_as_taken();
  errno = cause;
  fail_system("create", destination_.string());
}

void Download::fail_as_taken() const {
  fail(ErrorCode::bad_request, "{} already exists; remove it or choose another name", destination_.string());
}

}  // namespace rankscope::client
