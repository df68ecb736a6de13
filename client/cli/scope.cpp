#include "client/cli/scope.h"

#include <algorithm>
#include <limits>

#include "common/text.h"
#include "common/units.h"

namespace rankscope::client {
namespace {

constexpr std::int64_t kHundredPercent = 100'000'000'000;

/// In billionths of a percent, just as seconds are read in nanoseconds.
std::int64_t parse_percent(std::string_view text) {
  const std::string number(text.substr(0, text.size() - 1));
  const bool plain = number.find_first_not_of("0123456789.") == std::string::npos &&
                     std::ranges::count(number, '.') <= 1 &&
                     number.find_first_not_of('.') != std::string::npos;
  const std::size_t point = std::min(number.find('.'), number.size());
  const std::int64_t value = plain && point <= 3 ? parse_duration(number.substr(0, point + 10) + "s") : -1;
  if (value < 0 || value > kHundredPercent) {
    fail(ErrorCode::bad_request, "'{}' is no share of the trace; give one from 0% to 100%", text);
  }
  return value;
}

pb::Range parse_range(std::string_view text) {
  constexpr auto kLargest = std::numeric_limits<std::uint32_t>::max();
  const std::size_t dash = text.find('-');
  const std::string_view last = dash == std::string_view::npos ? text : text.substr(dash + 1);
  pb::Range range;
  range.set_first(parse_number(text.substr(0, dash), 0, kLargest));
  range.set_last(last.empty() ? kLargest : parse_number(last, range.first(), kLargest));
  return range;
}

}  // namespace

Instant::Instant(std::string_view text) : text_(text), is_share_(text.ends_with('%')) {
  value_ = is_share_ ? parse_percent(text) : parse_duration(text);
}

Time Instant::resolve(const pb::Info& info) const {
  if (!is_share_) return value_;
  // A trace of counters alone has no span.
  const bool has_span = info.begin_ns() < info.end_ns() || info.focus_begin_ns() >= info.focus_end_ns();
  const __int128 begin = has_span ? info.begin_ns() : info.focus_begin_ns();
  const __int128 end = has_span ? info.end_ns() : info.focus_end_ns();
  return static_cast<Time>(begin + (end - begin) * value_ / kHundredPercent);
}

bool Instant::is_first() const { return is_share_ && value_ == 0; }

bool Instant::is_last() const { return is_share_ && value_ == kHundredPercent; }

pb::Window window_between(const std::optional<Instant>& from, const std::optional<Instant>& to,
                          const pb::Info& info) {
  if (from && to && from->resolve(info) > to->resolve(info)) {
    fail(ErrorCode::bad_request, "the window from {} to {} is reversed; give the earlier time first",
         from->text(), to->text());
  }
  pb::Window window;
  if (from && !from->is_first()) window.set_from_ns(from->resolve(info));
  if (to && !to->is_last()) window.set_to_ns(to->resolve(info));
  return window;
}

google::protobuf::RepeatedPtrField<pb::Range> parse_ranges(std::string_view text) {
  google::protobuf::RepeatedPtrField<pb::Range> ranges;
  try {
    for (std::size_t begin = 0; begin <= text.size();) {
      const std::size_t end = std::min(text.find(',', begin), text.size());
      *ranges.Add() = parse_range(text.substr(begin, end - begin));
      begin = end + 1;
    }
  } catch (const Error&) {
    fail(ErrorCode::bad_request, "'{}' is no list of numbers; write it as in 0-7,12, lower ends first", text);
  }
  return ranges;
}

pb::Pattern parse_pattern(std::string_view text) {
  pb::Pattern pattern;
  if (text.size() > 2 && text.starts_with('/') && text.ends_with('/')) {
    pattern.set_syntax(pb::Pattern::REGEX);
    text = text.substr(1, text.size() - 2);
  } else if (text.size() > 1 && text.starts_with('=')) {
    pattern.set_syntax(pb::Pattern::EXACT);
    text.remove_prefix(1);
  }
  pattern.set_text(to_utf8(text));
  return pattern;
}

bool take_pattern(Words& operands, bool has_source, pb::Pattern& target) {
  if (!target.text().empty()) return true;
  if (operands.size() < (has_source ? 2 : 1)) return false;
  target = parse_pattern(operands.back());
  operands.pop_back();
  return true;
}

Option& add_pattern(Options& options, std::string names, const std::string& help, pb::Pattern& target) {
  return options.value(std::move(names), "PATTERN", help + ": text, =whole or /regex/",
                       [&target](const std::string& word) { target = parse_pattern(word); });
}

Option& add_instant(Options& options, std::string names, std::string help, std::optional<Instant>& target) {
  return options.value(std::move(names), "T", std::move(help),
                       [&target](const std::string& word) { target.emplace(word); });
}

void Scope::declare(Options& options) {
  declare_window(options);
  declare_selection(options);
}

void Scope::declare_window(Options& options) {
  add_instant(options, "--from", "where the window begins: 1.5s, 250ms, 10us, 7ns or 40%", from_);
  // This comes second, so a reversed window is mostly refused before a server is started.
  options.value("--to", "T", "where it ends", [this](const std::string& word) {
    to_.emplace(word);
    if (!from_ || from_->is_share() != to_->is_share()) return;
    pb::Info any_trace;
    any_trace.set_end_ns(kHundredPercent);
    window(any_trace);
  });
}

void Scope::declare_selection(Options& options) {
  options.value("--tracks", "LIST", "only these tracks, as in 0-7,12",
                [this](const std::string& word) { *selection_.mutable_tracks() = parse_ranges(word); });
  options.value("--processes", "LIST", "only these processes (MPI ranks)",
                [this](const std::string& word) { *selection_.mutable_processes() = parse_ranges(word); });
  add_pattern(options, "--track-name", "only tracks, processes or hosts so named", track_name_);
}

void Scope::declare_order(Options& options) {
  options.choice("--sort", "the order of the tracks", order_,
                 {{"number", pb::Selection::NATURAL},
                  {"most-waiting", pb::Selection::MOST_WAITING},
                  {"least-waiting", pb::Selection::LEAST_WAITING},
                  {"name", pb::Selection::NAME},
                  {"host", pb::Selection::HOST}});
}

pb::Window Scope::window(const pb::Info& info) const { return window_between(from_, to_, info); }

bool Scope::is_whole() const { return !from_ && !to_ && selection().ByteSizeLong() == 0; }

Words Scope::window_words() const {
  Words words;
  if (from_) words.push_back("--from=" + from_->text());
  if (to_) words.push_back("--to=" + to_->text());
  return words;
}

pb::Selection Scope::selection() const {
  pb::Selection selection = selection_;
  if (!track_name_.text().empty()) *selection.mutable_name() = track_name_;
  selection.set_order(order_);
  return selection;
}

}  // namespace rankscope::client
