#include "server/synth/output_file.h"

#include "common/error.h"

namespace rankscope::synth {

OutputFile::OutputFile(const std::filesystem::path& path)
    : path_(path), file_(std::fopen(path.c_str(), "wb"), std::fclose) {
  if (!file_) fail_system("write", path_);
}

void OutputFile::seek(std::uint64_t offset) {
  flush();
  if (fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail_system("write", path_);
  buffer_offset_ = offset;
}

void OutputFile::close() {
  flush();
  if (std::fclose(file_.release()) != 0) fail_system("write", path_);
}

void OutputFile::flush() {
  if (std::fwrite(buffer_.data(), 1, buffer_.size(), file_.get()) != buffer_.size())
    fail_system("write", path_);
  buffer_offset_ += buffer_.size();
  buffer_.clear();
}

}  // namespace rankscope::synth
