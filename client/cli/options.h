#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/words.h"

namespace rankscope::client {

struct Option {
  std::string names;       // As in "-o,--output".
  std::string value_name;  // Empty for a flag.
  std::string help;
  /// Called with each value, once all words are known to be well-formed. It throws to refuse one.
  std::function<void(const std::string&)> take;
  std::string group;
  bool required = false;
  bool repeatable = false;
};

/// The options of one command. Their targets must outlive it.
class Options {
 public:
  /// The returned option may be changed until the next one is added.
  Option& value(std::string names, std::string value_name, std::string help,
                std::function<void(const std::string&)> take);
  Option& flag(std::string names, std::string help, std::function<void()> take);
  Option& flag(std::string names, std::string help, bool& target);
  Option& text(std::string names, std::string value_name, std::string help, std::string& target);
  Option& number(std::string names, std::string help, std::uint32_t& target, std::uint32_t least,
                 std::uint32_t most);
  Option& number(std::string names, std::string help, std::optional<std::uint32_t>& target);

  template <class Target, class Value = Target>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the check overlooks moves in a template.
  Option& choice(std::string names, std::string help, Target& target,
                 std::vector<std::pair<std::string, Value>> choices) {
    Words words;
    for (const auto& entry : choices) words.push_back(entry.first);
    return choose(std::move(names), std::move(help), words,
                  [&target, all = std::move(choices)](std::size_t place) { target = all[place].second; });
  }

  /// The heading in the help of the options that follow.
  void begin_group(std::string heading) { group_ = std::move(heading); }

  const std::vector<Option>& list() const { return list_; }

 private:
  Option& choose(std::string names, std::string help, const Words& words,
                 std::function<void(std::size_t)> take);

  std::vector<Option> list_;
  std::string group_ = "Options";
};

/// Throws unless `text` is a whole number from `least` to `most`.
std::uint64_t parse_number(std::string_view text, std::uint64_t least, std::uint64_t most);

struct Parsed {
  Words operands;  // The words that belong to no option.
  bool wants_help = false;
};

/// Gives each option its values. Wrong usage is thrown as a bad request.
Parsed parse_options(const Options& options, const Words& words);

/// The options as `--help` lists them.
std::string describe_options(const Options& options);

}  // namespace rankscope::client
