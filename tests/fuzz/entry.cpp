// rankscope-fuzz --list | --check-seeds | --target=NAME (--write-seeds=FOLDER | LIBFUZZER OPTION...)
// libFuzzer passes over the options that start with two dashes.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <span>

#include "common/error.h"
#include "tests/fuzz/targets.h"

namespace rankscope::fuzz {
namespace {

Target chosen_target;

std::vector<Target> all_targets() {
  std::vector<Target> targets = reader_targets();
  targets.insert(targets.end(), {store_target(), framing_target(), requests_target()});
  return targets;
}

/// Returns whether the input was accepted.
bool try_input(const Target& target, std::string_view input) {
  try {
    target.run(input);
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::internal) throw;
    return false;
  }
}

/// A target that refuses all its seeds would never get past its parser's first check.
int check_seeds() {
  int status = EXIT_SUCCESS;
  for (const Target& target : all_targets()) {
    const Seeds seeds = target.seeds();
    const auto accepted = std::ranges::count_if(seeds, [&](auto& seed) { return try_input(target, seed); });
    fmt::print("{}: {} of {} seeds are accepted\n", target.name, accepted, seeds.size());
    if (accepted == 0) status = EXIT_FAILURE;
  }
  return status;
}

std::optional<std::string> option_value(std::span<char*> words, std::string_view prefix) {
  for (const std::string_view word : words) {
    if (word.starts_with(prefix)) return std::string(word.substr(prefix.size()));
  }
  return std::nullopt;
}

/// Returns an exit status, unless fuzzing should follow.
std::optional<int> obey(std::span<char*> words) {
  if (option_value(words, "--check-seeds")) return check_seeds();
  const bool listing = option_value(words, "--list").has_value();
  for (const Target& target : all_targets()) {
    if (listing) fmt::print("{}\n", target.name);
    if (target.name == option_value(words, "--target=")) chosen_target = target;
  }
  if (listing) return EXIT_SUCCESS;
  if (!chosen_target.run) {
    fmt::print(stderr, "give --target=NAME, with a name from --list\n");
    return EXIT_FAILURE;
  }
  const auto folder = option_value(words, "--write-seeds=");
  if (!folder) return std::nullopt;
  for (int number = 0; const std::string& seed : chosen_target.seeds())
    std::ofstream(fmt::format("{}/seed-{}", *folder, number++), std::ios::binary) << seed;
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace rankscope::fuzz

// Exceptions fill the stack that finds uses after return, and then searching it takes most of the time.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() { return "detect_stack_use_after_return=0"; }

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  if (const auto status = rankscope::fuzz::obey({*words, static_cast<std::size_t>(*count)}))
    std::exit(*status);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rankscope::fuzz::try_input(rankscope::fuzz::chosen_target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
