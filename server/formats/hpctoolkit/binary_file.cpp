#include "server/formats/hpctoolkit/binary_file.h"

#include "common/error.h"

namespace rankscope::hpctoolkit {

std::uint64_t BinaryFile::pointer(std::uint64_t offset) const {
  const std::uint64_t target = u64(offset);
  if (target > size()) refuse(offset, "a pointer leads beyond its end");
  return target;
}

std::string_view BinaryFile::text(std::uint64_t offset) const {
  constexpr std::size_t kLongestText = 1 << 20;
  const std::uint64_t start = pointer(offset);
  if (start == 0) return {};
  const std::string_view rest = bytes().substr(start, kLongestText);
  const std::size_t length = rest.find('\0');
  if (length == std::string_view::npos) refuse(start, "a name has no end");
  return rest.substr(0, length);
}

std::string BinaryFile::place(std::uint64_t offset) const {
  return fmt::format("byte {} of {}", offset, path());
}

void BinaryFile::refuse(std::uint64_t offset, std::string_view problem) const {
  fail(ErrorCode::corrupt, "{} is cut short or damaged at byte {}: {}; copy it again, or run hpcprof again",
       path(), offset, problem);
}

void BinaryFile::check_footer(std::string_view footer, TraceSink& sink) const {
  if (bytes().ends_with(footer)) return;
  sink.warn("cut_file", fmt::format("{} stops at byte {} without its end marker; what is intact was read",
                                    path(), size()));
}

}  // namespace rankscope::hpctoolkit
