#include "server/model/rules.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <vector>

#include "common/error.h"
#include "server/model/built_in_rules.h"

namespace rankscope {
namespace {

RE2::Options rule_options() {
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(true);
  options.set_max_mem(64 << 20);
  return options;
}

/// The first word of a rule.
std::optional<Rule> rule_named(std::string word) {
  RE2::Replace(&word, "synchronization", "synchronisation");
  if (const auto category = category_named(word)) return Rule{.category = category};
  if (const auto role = role_named(word)) return Rule{.role = role};
  return std::nullopt;
}

std::vector<Rule> parse_rules(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  RE2::GlobalReplace(&text, RE2("\r\n?", RE2::Latin1), "\n");
  const RE2 comment(R"(^\s*#.*|\s+#([\s#[:alpha:]].*)?$|\s+$)", RE2::Latin1);
  std::vector<Rule> rules;
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    RE2::Replace(&line, comment, "");
    std::istringstream words(line);
    std::string name;
    if (!(words >> name)) continue;
    std::optional<Rule> rule = rule_named(name);
    if (!rule || !std::getline(words >> std::ws, rule->expression)) {
      fail(ErrorCode::bad_request,
           "line {} of the category rules must be compute, communication, synchronisation, io, gpu or a role "
           "such as idle, and then a regular expression",
           number);
    }
    if (const RE2 expression(rule->expression, rule_options()); !expression.ok()) {
      fail(ErrorCode::bad_request, "line {} of the category rules has a bad regular expression: {}", number,
           expression.error());
    }
    rules.push_back(std::move(*rule));
  }
  return rules;
}

/// What a call with that role on the host would be on a GPU.
Role on_gpu(Role role) {
  if (is_gpu_work(role) || role == Role::gpu_synchronisation) return role;
  if (involves_other_processes(role)) return Role::communication_kernel;
  if (role == Role::launch_copy) return Role::copy;
  if (role == Role::annotation || role == Role::step || role == Role::idle) return Role::annotation;
  return category_of(role) == Category::synchronisation ? Role::gpu_synchronisation : Role::kernel;
}

/// Frameworks reduce with kernels of their own, under names that a host function could have as well.
bool reduces_across_devices(std::string_view kernel) {
  static const RE2 kNames(
      R"(cross_device_reduce|\brccl|((\b|_)all|All)_?(?i:reduce|gather|to_?all)|(?i:reduce_?scatter))");
  // These compute while they communicate, so their time is not lost.
  static const RE2 kFused("(?i)gemm|matmul|triton_");
  const std::string name = bare_name(kernel);
  return RE2::PartialMatch(name, kNames) && !RE2::PartialMatch(name, kFused);
}

Meaning from_source_and_name(std::string_view name, const MeaningHints& hints, const Rule* rule) {
  if (hints.gpu_role == Role::communication_kernel ||
      (hints.gpu_role == Role::kernel &&
       ((rule != nullptr && rule->role == Role::communication_kernel) || reduces_across_devices(name))))
    return {Category::communication, Role::communication, Role::communication_kernel};
  if (hints.gpu_role && is_gpu_work(*hints.gpu_role)) {
    // XLA names a launch after what it starts.
    const bool launches = hints.role == Role::launch || hints.role == Role::launch_copy;
    return {category_of(*hints.gpu_role), launches ? *hints.role : Role::work, *hints.gpu_role};
  }
  const Role role = (rule != nullptr ? rule->role : hints.role).value_or(Role::work);
  Meaning meaning{category_of(role), role, hints.gpu_role.value_or(on_gpu(role))};
  if (rule != nullptr && rule->category) meaning.category = *rule->category;
  if (!hints.category) return meaning;
  // A source may count the calls of a GPU's runtime as the GPU's.
  if (meaning.category == Category::compute && hints.category == Category::gpu) {
    meaning.category = Category::gpu;
    return meaning;
  }
  return rule != nullptr ? meaning : recategorised(meaning, *hints.category);
}

}  // namespace

Meaning recategorised(Meaning meaning, Category category) {
  if (meaning.category == category) return meaning;
  constexpr std::array<Role, kCategoryCount> kPlainRoles = {Role::work, Role::communication, Role::lock,
                                                            Role::io, Role::work};
  const Role role = kPlainRoles.at(static_cast<std::size_t>(category));
  const bool stays_range = meaning.gpu_role == Role::annotation && category != Category::gpu;
  return {category, role, stays_range ? Role::annotation : on_gpu(role), meaning.collective};
}

struct Rules::Compiled {
  RE2::Set expressions{rule_options(), RE2::ANCHOR_BOTH};
  std::vector<Rule> rules;
  int user_rules = 0;
};

Rules::Rules(std::string_view user_rules) : compiled_(std::make_unique<Compiled>()) {
  std::vector<Rule>& rules = compiled_->rules;
  rules = parse_rules(std::string(user_rules));
  compiled_->user_rules = static_cast<int>(rules.size());
  std::ranges::move(built_in_rules(), std::back_inserter(rules));
  bool is_sound = true;
  for (const Rule& rule : rules) {
    is_sound = is_sound && compiled_->expressions.Add(rule.expression, nullptr) >= 0;
    text_ += fmt::format("{} {} {}\n", rule.role ? role_name(*rule.role) : "",
                         rule.category ? category_name(*rule.category) : "", rule.expression);
  }
  if (!is_sound || !compiled_->expressions.Compile())
    fail(ErrorCode::limit, "the category rules are too complex; use fewer");
}

Rules::~Rules() = default;

Meaning Rules::meaning_of(std::string_view function, const MeaningHints& hints) const {
  std::vector<int> matches;
  // Most names match none, and that is much quicker to find out.
  const auto match = [&](std::vector<int>* all) {
    return compiled_->expressions.Match({function.data(), function.size()}, all);
  };
  if (match(nullptr)) match(&matches);
  std::ranges::sort(matches);
  const auto built_in = std::ranges::lower_bound(matches, compiled_->user_rules);
  Meaning meaning = hints.settled ? *hints.settled
                                  : from_source_and_name(
                                        function, hints,
                                        built_in == matches.end() ? nullptr : &compiled_->rules[*built_in]);
  if (built_in != matches.begin()) {
    const Rule& own = compiled_->rules[matches.front()];
    if (own.category) meaning = recategorised(meaning, *own.category);
    if (own.role) meaning = {category_of(*own.role), *own.role, on_gpu(*own.role)};
  }
  if (involves_other_processes(meaning.role)) meaning.collective = collective_kind_in(function);
  return meaning;
}

}  // namespace rankscope
