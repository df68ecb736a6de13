#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/options.h"
#include "client/lib/remote_trace.h"
#include "common/time.h"

namespace rankscope::client {

/// An instant as the user gave it: "1.5s", or "40%" of the trace's span.
class Instant {
 public:
  explicit Instant(std::string_view text);

  Time resolve(const pb::Info& info) const;
  bool is_share() const { return is_share_; }
  bool is_first() const;  ///< "0%"
  bool is_last() const;   ///< "100%"
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  bool is_share_;
  std::int64_t value_ = 0;  // Nanoseconds, or billionths of a percent.
};

/// An end that is not given stays open, and so does one at 0% or 100%: a window is half-open, and would lose
/// what lies at the last instant. Throws if the window is reversed.
pb::Window window_between(const std::optional<Instant>& from, const std::optional<Instant>& to,
                          const pb::Info& info);

/// Reads "0-7,12".
google::protobuf::RepeatedPtrField<pb::Range> parse_ranges(std::string_view text);

/// Reads "text" (anywhere in a name, in either case), "=text" (the whole name) or "/regex/".
pb::Pattern parse_pattern(std::string_view text);

/// Unless an option has given `target`, takes it from the last operand. False if only the source is left.
bool take_pattern(Words& operands, bool has_source, pb::Pattern& target);

Option& add_pattern(Options& options, std::string names, const std::string& help, pb::Pattern& target);
Option& add_instant(Options& options, std::string names, std::string help, std::optional<Instant>& target);

/// The part of a trace that a command is about: a window and a selection of tracks.
class Scope {
 public:
  /// Both kinds of options, or with the next two only one.
  void declare(Options& options);
  void declare_window(Options& options);
  void declare_selection(Options& options);
  void declare_order(Options& options);

  pb::Window window(const pb::Info& info) const;
  pb::Selection selection() const;
  /// Whether it is all tracks, in their own order, at all times.
  bool is_whole() const;
  /// The options that gave the window, as the user wrote them.
  Words window_words() const;

  /// Sets the window and the selection of a request.
  template <class Query>
  void apply(Query& query, const pb::Info& info) const {
    *query.mutable_window() = window(info);
    *query.mutable_selection() = selection();
  }

 private:
  std::optional<Instant> from_;
  std::optional<Instant> to_;
  pb::Selection selection_;
  pb::Pattern track_name_;
  pb::Selection::Order order_ = pb::Selection::NATURAL;
};

}  // namespace rankscope::client
