#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "client/lib/connection.h"
#include "client/lib/context_tree.h"
#include "client/lib/frame.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {

/// How early in an import an answer may come. Each accepts those before it too.
enum class Accept { exact, provisional, preview };

/// A server's trace, with what has been learnt about it. The connection must outlive it.
class RemoteTrace {
 public:
  /// `on_warning` hears each kind of the trace's warnings once.
  RemoteTrace(Connection& connection, std::function<void(const pb::Warning&)> on_warning)
      : connection_(connection), on_warning_(std::move(on_warning)) {}

  /// Asks the server only until the answer is final.
  const pb::Info& info(Accept accept = Accept::exact);
  /// Of the server's baseline trace.
  pb::Info baseline_info();

  /// Hands over each batch of an answer that consists of tables.
  void tables(const pb::Request& request, const std::function<void(const pb::Table&)>& on_table);

  /// Valid until the next call. Afterwards `contexts` holds all that its cells name.
  const Frame& frame(pb::FrameRequest request, Accept accept = Accept::exact);
  const ContextTree& contexts() const { return contexts_; }

 private:
  void fetch_contexts(Accept accept);

  Connection& connection_;
  std::function<void(const pb::Warning&)> on_warning_;
  std::optional<pb::Info> info_;
  std::set<std::string> warned_;
  Frame frame_;
  ContextTree contexts_;
  bool has_all_contexts_ = false;
};

}  // namespace rankscope::client
