#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "server/base/job.h"
#include "server/base/pack.h"

namespace rankscope {

/// A message between two ranks, or between the front rank's two halves.
struct RankMessage {
  enum class Type : std::uint8_t {
    // From the front.
    start,      ///< JobShare
    more,       ///< Hand
    hand_over,  ///< Handover
    cancel,
    quit,
    // From any rank.
    partial,  ///< A result to absorb, and then its `Handover::group`.
    // To the front. A job's last is `done` or `failed`.
    result,
    progress,  ///< double: the weight done so far
    run_out,   ///< Asks for `more`.
    ready,     ///< It has its result, and asks for `hand_over`.
    done,
    failed,
  };

  Type type = Type::quit;
  std::uint64_t job = 0;
  std::string payload;

  bool to_front() const { return type >= Type::result; }
  bool ends_job() const { return type >= Type::done; }

  static RankMessage of_failure(std::uint64_t job, const Error& error) {
    return {Type::failed, job, pack(std::pair(error.code(), std::string(error.what())))};
  }
  Error failure() const {
    return std::make_from_tuple<Error>(unpack<std::pair<ErrorCode, std::string>>(payload));
  }

  /// The header goes last, so that a large payload is never moved.
  std::string encode() && { return std::move(payload.append(pack(std::pair(type, job)))); }
  static RankMessage decode(std::string bytes) {
    const std::size_t size = bytes.size() - sizeof type - sizeof job;
    const auto header = unpack<std::pair<Type, std::uint64_t>>(std::string_view(bytes).substr(size));
    bytes.resize(size);
    return {header.first, header.second, std::move(bytes)};
  }
};

/// Items that are dealt to a rank at once.
struct Hand {
  std::vector<Item> items;
  std::vector<std::uint64_t> weights;  ///< Empty: 1 each.
  bool is_last = true;                 ///< If not, the rank asks for another when it runs out.

  auto fields() { return std::tie(items, weights, is_last); }
};

/// Where a rank is to send the result of a job that merges in a tree.
struct Handover {
  std::uint32_t collector = 0;
  std::uint32_t group = 0;  ///< How many ranks send theirs to it now. 0: the result goes to the front's task.
};

/// What one rank is to do of a Job.
struct JobShare {
  std::string kind;
  std::string argument;
  Hand hand;
  bool urgent = false;
  std::uint32_t first_slice = 1;
  std::uint32_t longest_slice = 1;
  bool awaits_handover = false;

  auto fields() {
    return std::tie(kind, argument, hand, urgent, first_slice, longest_slice, awaits_handover);
  }
};

}  // namespace rankscope
