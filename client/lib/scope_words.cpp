#include "client/lib/scope_words.h"

#include "common/error.h"

namespace rankscope::client {
namespace {

std::string ranges_word(const google::protobuf::RepeatedPtrField<pb::Range>& ranges) {
  std::string word;
  for (const pb::Range& range : ranges) {
    word += fmt::format("{}{}", word.empty() ? "" : ",", range.first());
    if (range.last() != range.first())
      word += range.last() == UINT32_MAX ? "-" : fmt::format("-{}", range.last());
  }
  return word;
}

std::string pattern_word(const pb::Pattern& pattern) {
  const std::string& text = pattern.text();
  if (pattern.syntax() == pb::Pattern::REGEX) return '/' + text + '/';
  if (pattern.syntax() == pb::Pattern::EXACT) return '=' + text;
  if ((text.size() > 1 && text.starts_with('=')) ||
      (text.size() > 2 && text.starts_with('/') && text.ends_with('/')))
    fail(ErrorCode::bad_request, "no command takes '{}' as a part of a name; give a regular expression",
         text);
  return text;
}

}  // namespace

Words words_of(const pb::Window& window) {
  Words words;
  if (window.has_from_ns()) words.push_back(fmt::format("--from={}ns", window.from_ns()));
  if (window.has_to_ns()) words.push_back(fmt::format("--to={}ns", window.to_ns()));
  return words;
}

Words words_of(const pb::Selection& selection) {
  if (selection.order() != pb::Selection::NATURAL || selection.skip() > 0 || selection.has_take())
    fail(ErrorCode::bad_request, "this selection can have no order and no page; leave them out");
  Words words;
  if (!selection.tracks().empty()) words.push_back("--tracks=" + ranges_word(selection.tracks()));
  if (!selection.processes().empty()) words.push_back("--processes=" + ranges_word(selection.processes()));
  if (!selection.name().text().empty()) words.push_back("--track-name=" + pattern_word(selection.name()));
  return words;
}

}  // namespace rankscope::client
