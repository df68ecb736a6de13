#include <unistd.h>

#include <array>

#include "client/cli/program.h"
#include "common/json_writer.h"

namespace rankscope::client {
namespace {

constexpr std::size_t kLongestBatchLine = 1 << 20;

/// Reads stdin so that Ctrl-C is heard. Of a line that is too long it keeps only enough to tell.
class LineReader {
 public:
  std::optional<std::string> next() {
    std::string line;
    while (!unread_.empty() || fill()) {
      const std::size_t end = std::min(unread_.find('\n'), unread_.size());
      if (line.size() <= kLongestBatchLine) line += unread_.substr(0, end);
      unread_.remove_prefix(end);
      if (unread_.empty()) continue;
      unread_.remove_prefix(1);
      return line;
    }
    return line.empty() ? std::nullopt : std::optional(line);
  }

 private:
  bool fill() {
    while (unread_.empty() && !ended_) {
      wait_for_any({{STDIN_FILENO, POLLIN, 0}});
      const auto count = input_.read(buffer_);
      ended_ = !count;
      unread_ = {buffer_.data(), count.value_or(0)};
    }
    return !ended_;
  }

  Stream input_{STDIN_FILENO, -1};
  std::array<char, 16 << 10> buffer_{};
  std::string_view unread_;
  bool ended_ = false;
};

class BatchCommand : public Command {
 public:
  void run(Invocation& invocation) override {
    invocation.trace().info(Accept::provisional);  // A trace that does not open fails the whole batch.
    LineReader lines;
    while (const auto line = lines.next()) answer(*line, invocation);
    invocation.access.connection().wire().throw_if_broken();
  }

 private:
  static void answer(const std::string& line, Invocation& invocation) {
    Output& out = invocation.out;
    out.hold();
    try {
      if (line.size() > kLongestBatchLine)
        fail(ErrorCode::limit, "the line is longer than 1 MiB; shorten it");
      const Words words = split_words(line);
      if (!words.empty()) run_batch_line(words, invocation.access, out);
    } catch (const std::exception&) {
      out.discard();
      out.write(JsonWriter().begin_object().key("error").text(current_error().what()).end_object().take());
      out.write("\n");
    }
    out.flush();
  }
};

}  // namespace

CommandSpec batch_command() {
  return {"batch", "answer each command on stdin with one line of JSON, over one connection",
          "printf 'info\\nprofile --from 1s --to 2s\\n' | rankscope batch run/traces.otf2\n"
          "rankscope batch login:/scratch/run42 < questions.txt",
          make_command<BatchCommand>, CommandSpec::Kind::session};
}

}  // namespace rankscope::client
