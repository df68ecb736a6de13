#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/base/job.h"
#include "server/store/trace.h"

namespace rankscope {

namespace pb {
class Reply;
class Selection;
}  // namespace pb

struct ImportOptions;
class SelectionCache;

/// A trace that is being served.
struct ServedTrace {
  explicit ServedTrace(std::shared_ptr<const Trace> opened);
  ~ServedTrace();

  /// Whether the import is still under way, so that no number is to be trusted.
  bool is_provisional() const { return preview_rank || trace->store().provisional(); }

  std::unique_ptr<Rank> preview_rank;  ///< For a preview, which no real rank has open.
  std::shared_ptr<const Trace> trace;
  std::unique_ptr<SelectionCache> selections;
};

/// How replies to one request are serialised, on whichever rank.
struct ReplyFormat {
  std::uint64_t request_id = 0;
  bool compression = false;

  /// `tail` are the sizes of the unlike stretches with which the reply ends; each is compressed on its own
  /// terms.
  std::string serialize(pb::Reply& reply, std::span<const std::size_t> tail = {}) const;
};

/// One request being answered, on a thread of its own on the front rank. It may block. Not thread-safe.
///
/// If it meets a damaged cache, the cache is rebuilt and the answer computed again; what the client already
/// has is then skipped. So `reply` must be given the same replies in the same order each time.
class Query {
 public:
  virtual ~Query() = default;

  virtual const ServedTrace& served() const = 0;
  const Trace& trace() const { return *served().trace; }
  /// Null if the server has none.
  virtual const ServedTrace* baseline() = 0;
  virtual bool has_baseline() const = 0;
  virtual std::vector<std::string> reading_options() const = 0;
  /// The server's own, which also bound the memory and place the temporary files of exports and statements.
  virtual ImportOptions import_options() const = 0;
  /// The path of the store that was named for this trace, or empty if its own files were.
  virtual std::string named_store() const = 0;
  virtual Executor& executor() = 0;
  virtual ReplyFormat format() const = 0;

  /// Waits while the client is behind. Throws if the request was cancelled.
  virtual void reply(pb::Reply& reply) = 0;
  /// The same for a serialised reply with some rows of a frame, which come in no fixed order.
  virtual void reply_rows(std::string reply, std::span<const std::uint32_t> rows) = 0;
  /// Whether an earlier try has sent this row.
  virtual bool has_row(std::uint32_t row) const = 0;
};

/// Working memory of type T for this thread, kept from one call to the next for the same trace.
template <class T, class... Arguments>
T& thread_scratch(const Trace& trace, const Arguments&... arguments) {
  thread_local std::unique_ptr<T> scratch;
  thread_local std::uint64_t owner = 0;
  if (owner != trace.serial()) {
    scratch = std::make_unique<T>(arguments...);
    owner = trace.serial();
  }
  return *scratch;
}

}  // namespace rankscope
