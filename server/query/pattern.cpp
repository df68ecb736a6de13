#include "server/query/pattern.h"

#include <re2/re2.h>

#include "common/error.h"
#include "proto/scope.pb.h"

namespace rankscope {

Matcher::Matcher(const pb::Pattern& pattern) {
  constexpr std::size_t kLongestPattern = 64 << 10;
  constexpr int kLargestProgram = 10000;
  const std::string& text = pattern.text();
  if (text.empty()) return;
  if (text.size() > kLongestPattern) fail(ErrorCode::limit, "the pattern is longer than 64 kB; shorten it");
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(pattern.syntax() != pb::Pattern::SUBSTRING);
  options.set_literal(pattern.syntax() == pb::Pattern::SUBSTRING);
  expression_ = std::make_unique<RE2>(
      pattern.syntax() == pb::Pattern::EXACT ? "^" + RE2::QuoteMeta(text) + "$" : text, options);
  if (expression_->error_code() == RE2::ErrorPatternTooLarge ||
      (pattern.syntax() == pb::Pattern::REGEX && expression_->ProgramSize() > kLargestProgram)) {
    fail(ErrorCode::limit, "the regular expression is too complex; simplify it");
  }
  if (!expression_->ok())
    fail(ErrorCode::bad_request, "the regular expression is malformed: {}", expression_->error());
}

Matcher::~Matcher() = default;

bool Matcher::operator()(std::string_view name) const {
  return matches_all() || RE2::PartialMatch({name.data(), name.size()}, *expression_);
}

FunctionSet::FunctionSet(const Trace& trace, const pb::Pattern& pattern, const Executor& executor) {
  const Matcher matches(pattern);
  all_ = matches.matches_all();
  if (all_) return;
  bits_.resize(trace.functions().size() / 64 + 1);
  std::uint64_t first = 0;
  std::uint64_t end = trace.functions().size();
  if (pattern.syntax() == pb::Pattern::EXACT) {  // Functions are in the order of their names.
    first = trace.functions().count_while([&](auto& one) { return trace.text(one.name) < pattern.text(); });
    end = trace.functions().count_while([&](auto& one) { return trace.text(one.name) <= pattern.text(); });
  }
  for (auto function = static_cast<FunctionId>(first); function < end; ++function) {
    executor.check();
    if (matches(trace.function_name(function))) bits_[function / 64] |= std::uint64_t{1} << function % 64;
  }
}

FunctionSet::FunctionSet(std::span<const FunctionId> functions) : all_(false) {
  for (const FunctionId function : functions) {
    bits_.resize(std::max<std::size_t>(bits_.size(), function / 64 + 1));
    bits_[function / 64] |= std::uint64_t{1} << function % 64;
  }
}

bool FunctionSet::is_empty() const {
  return !all_ && std::ranges::all_of(bits_, [](std::uint64_t word) { return word == 0; });
}

std::vector<std::uint8_t> FunctionSet::contexts_under(const CallTree& tree) const {
  std::vector<std::uint8_t> under(tree.size());
  for (ContextId context = 1; context < tree.size(); ++context) {
    under[context] = under[tree.parent(context)] != 0 || contains(tree.function(context)) ? 1 : 0;
  }
  return under;
}

std::unique_ptr<SlotFilter> slot_filter(const CallTree& tree, const FunctionSet& functions,
                                        std::uint32_t max_depth) {
  if (functions.is_all() && max_depth + std::uint64_t{1} >= tree.max_height()) return nullptr;
  return std::make_unique<SlotFilter>(
      tree, [&](FunctionId function) { return functions.contains(function); }, max_depth);
}

}  // namespace rankscope
