// The only file that sees CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "client/cli/options.h"
#include "common/error.h"

namespace rankscope::client {
namespace {

std::string long_name(const Option& option) { return option.names.substr(option.names.rfind(',') + 1); }

CLI::Option* declare_option(CLI::App& app, const Option& option) {
  if (option.value_name.empty()) return app.add_flag(option.names)->disable_flag_override();
  return app.add_option(option.names)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void give_values(const Option& option, const Words& values) {
  if (values.empty() && option.required) {
    fail(ErrorCode::bad_request, "{0} is missing; add {0} {1}", long_name(option), option.value_name);
  }
  if (values.size() > 1 && !option.repeatable && !option.value_name.empty()) {
    fail(ErrorCode::bad_request, "{} is given {} times; give it once", long_name(option), values.size());
  }
  try {
    for (const std::string& value : values) option.take(value);
  } catch (const Error& error) {
    fail(ErrorCode::bad_request, "{}: {}", long_name(option), error.what());
  }
}

/// What CLI11 left over: operands, and options that it does not know.
Words operands_among(const Words& rest) {
  Words operands;
  bool only_operands = false;
  for (const std::string& word : rest) {
    const bool is_sql_comment = word.starts_with("-- ");
    if (only_operands || word.size() < 2 || word[0] != '-' || is_sql_comment) {
      operands.push_back(word);
    } else if (word == "--") {
      only_operands = true;
    } else {
      fail(ErrorCode::bad_request, "there is no option {}; --help lists them",
           word.substr(0, word.find('=')));
    }
  }
  return operands;
}

}  // namespace

Parsed parse_options(const Options& options, const Words& words) {
  for (const std::string& word : words) {
    // CLI11 would take the next word as its value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      fail(ErrorCode::bad_request, "{} lacks its value; add one", word);
    }
  }
  CLI::App app;
  app.allow_extras();
  std::vector<CLI::Option*> declared;
  for (const Option& option : options.list()) declared.push_back(declare_option(app, option));
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.wants_help = true};
  } catch (const CLI::ParseError& error) {
    for (const Option& option : options.list()) {
      if (option.value_name.empty() || !declared[&option - options.list().data()]->check_name(words.back()))
        continue;
      fail(ErrorCode::bad_request, "{0} lacks its value; write {0} {1}", words.back(), option.value_name);
    }
    fail(ErrorCode::bad_request, "{}; --help lists the options", error.what());
  }
  Parsed parsed{operands_among(app.remaining())};
  for (std::size_t i = 0; i < declared.size(); ++i) give_values(options.list()[i], declared[i]->results());
  return parsed;
}

std::string describe_options(const Options& options) {
  constexpr std::size_t kNamesWidth = 26;
  std::string text;
  std::string group;
  for (const Option& option : options.list()) {
    if (option.group != group) text += fmt::format("\n{}:\n", option.group);
    group = option.group;
    std::string names = option.names + " " + option.value_name;
    if (const auto comma = option.names.find(','); comma != std::string::npos) names.insert(comma + 1, " ");
    if (names.size() > kNamesWidth) names += "\n" + std::string(kNamesWidth + 2, ' ');
    text += fmt::format("  {:<{}}  {}\n", names, kNamesWidth, option.help);
  }
  return text;
}

}  // namespace rankscope::client
