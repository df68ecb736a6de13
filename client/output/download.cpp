#include "client/output/download.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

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

}  // namespace

Download::Download(Destination destination)
    : destination_(std::move(destination)), staging_(destination_.path(), true) {}

void Download::add(const std::string& path, std::string_view bytes) {
  if (!out_ || path != path_) begin_file(path);
  if (out_) out_->write(bytes);
}

void Download::begin_file(const std::string& path) {
  const bool is_folder = destination_.kind().is_folder;
  if (is_folder ? !stays_inside(path) : !path.empty())
    fail(ErrorCode::denied, "the server sent a file '{}', which is no part of an export", printable(path));
  end_file();
  path_ = path;
  const fs::path file = is_folder ? content() / path : content();
  const std::string name = is_folder ? destination_.path() / printable(path) : destination_.path();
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
  if (close(dup(file_.get())) != 0) fail_system("write to", destination_.path().string());
  out_.reset();
}

void Download::publish() {
  end_file();
  destination_.publish(content());
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const auto status = fs::status(path, ignored);
  return is_fifo(status) || is_character_file(status);
}

void write_whole(const fs::path& path, std::string_view content, OutputKind kind,
                 const std::vector<std::string>& sources) {
  if (is_stream(path)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream) fail_system("write to", path.string());
    Output out(stream.get(), path);
    out.write(content);
    return out.flush();
  }
  Download file(Destination(path, kind, sources));
  file.add("", content);
  file.publish();
}

}  // namespace rankscope::client
