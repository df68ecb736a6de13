#pragma once

#include <functional>
#include <string>

#include "server/formats/input/input_stream.h"
#include "server/formats/wire/fields.h"

namespace rankscope::xplane {

/// Thrown where a message in the file cannot be followed further. What encloses it may still be sound.
struct Damage {
  std::uint64_t offset = 0;
  bool is_cut = false;  ///< The file ends there.
};

/// Bytes of the file, decompressed.
struct Extent {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
};

/// Goes forward through the nested messages of a file, and holds only what is taken.
class Walker {
 public:
  /// Of one event, name or stat.
  static constexpr std::uint64_t kMostTakenBytes = 16 << 20;

  /// It calls `on_progress` every few megabytes.
  Walker(const std::string& path, const ParserSink& sink, std::function<void()> on_progress)
      : input_(path, sink), on_progress_(std::move(on_progress)) {}

  InputStream& input() { return input_; }

  /// Calls `visit(head, content)` for each field of `message`, which must lie ahead. It may walk or take the
  /// content. A message whose end is UINT64_MAX lasts as long as the file. Throws Damage.
  template <class Visit>
  void walk(Extent message, Visit visit) {
    for (go_to(message.begin); input_.offset() < message.end;) {
      const std::uint64_t at = input_.offset();
      const std::string_view bytes = input_.peek(wire::FieldHead::kMostBytes);
      if (bytes.empty() && message.end == UINT64_MAX) return;
      const auto head = wire::head_of(bytes);
      if (!head)
        throw Damage{at,
                     bytes.size() < std::min<std::uint64_t>(message.end - at, wire::FieldHead::kMostBytes)};
      if (head->size > message.end - at || head->content_size() >= UINT64_MAX / 2 ||
          head->content_size() > message.end - at - head->size)
        throw Damage{at};
      input_.consume(head->size);
      const Extent content{input_.offset(), input_.offset() + head->content_size()};
      visit(*head, content);
      go_to(content.end);
    }
  }

  /// The content being visited. It holds until the next call. Throws Damage.
  std::string_view take(Extent content) {
    if (content.size() > kMostTakenBytes) throw Damage{content.begin};
    const std::string_view bytes = input_.read(content.size());
    if (bytes.size() < content.size()) throw Damage{input_.offset(), true};
    return bytes;
  }

 private:
  void go_to(std::uint64_t offset) {
    constexpr std::uint64_t kStride = 16 << 20;
    while (input_.offset() < offset) {
      if (input_.skip(std::min(offset - input_.offset(), kStride)) == 0) throw Damage{input_.offset(), true};
      if (input_.offset() < offset) on_progress_();
    }
    if (offset < next_report_) return;
    next_report_ = offset + kStride;
    on_progress_();
  }

  InputStream input_;
  std::function<void()> on_progress_;
  std::uint64_t next_report_ = 0;
};

}  // namespace rankscope::xplane
