#include <unistd.h>

#include <array>

#include "client/cli/program.h"
#include "client/lib/json_records.h"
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

  /// Whether an empty line has come and is the next. Does not wait.
  bool has_empty_line() {
    fill(Clock::now());
    return unread_.starts_with('\n');
  }

 private:
  bool fill(Deadline deadline = {}) {
    while (unread_.empty() && !ended_ && wait_for_any({{STDIN_FILENO, POLLIN, 0}}, deadline)) {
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

Words words_of_line(const std::string& line) {
  if (line.size() > kLongestBatchLine) fail(ErrorCode::limit, "the line is longer than 1 MiB; shorten it");
  if (!line.starts_with('[')) return split_words(line);
  const auto words = parse_json_texts(line);
  if (!words) fail(ErrorCode::bad_request, "a line that begins with [ must be a JSON array of strings");
  return *words;
}

class BatchCommand : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--binary", "send tables in chunks of binary columns, as the Python package reads them",
                 is_binary_);
  }

  void run(Invocation& invocation) override {
    invocation.trace().info(Accept::provisional);  // A trace that does not open fails the whole batch.
    while (const auto line = lines_.next()) answer(*line, invocation);
    invocation.access.connection().wire().throw_if_broken();
  }

 private:
  void run_line(const Words& words, Invocation& batch) {
    Invocation invocation(batch.access, batch.out);
    invocation.format = Format::json;
    const auto send_chunk = [&] {
      batch.out.hold();  // It flushes, and what follows can still be discarded.
      if (lines_.has_empty_line()) fail(ErrorCode::cancelled, "an empty line cancelled the answer");
    };
    if (is_binary_) invocation.make_own_printer = [&] { return make_chunk_printer(batch.out, send_chunk); };
    run_query(words, invocation);
  }

  void answer(const std::string& line, Invocation& invocation) {
    Output& out = invocation.out;
    out.hold();
    try {
      if (const Words words = words_of_line(line); !words.empty()) run_line(words, invocation);
    } catch (const std::exception&) {
      out.discard();
      out.write(JsonWriter().begin_object().key("error").text(current_error().what()).end_object().take());
      out.write("\n");
    }
    out.flush();
  }

  LineReader lines_;
  bool is_binary_ = false;
};

}  // namespace

CommandSpec batch_command() {
  return {"batch", "answer each command on stdin with one line of JSON, over one connection",
          "printf 'info\\nprofile --from 1s --to 2s\\n' | rankscope batch run/traces.otf2\n"
          "rankscope batch login:/scratch/run42 < questions.txt",
          make_command<BatchCommand>, CommandSpec::Kind::session};
}

}  // namespace rankscope::client
