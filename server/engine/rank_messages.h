#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "server/model/job.h"
#include "server/model/pack.h"

namespace rankscope {

/// A message between the front rank and another, or between the front rank's two halves.
struct RankMessage {
  enum class Type : std::uint8_t {
    // From the front.
    start,  ///< JobShare
    cancel,
    quit,
    // To the front. A job's last is `done` or `failed`.
    result,
    progress,  ///< double: the weight done so far
    done,
    failed,  ///< pair of ErrorCode and string
  };

  Type type = Type::quit;
  std::uint64_t job = 0;
  std::string payload;

  bool to_front() const { return type >= Type::result; }

  /// The header goes last, so that a large payload is never moved.
  std::string encode() && { return std::move(payload.append(pack(std::pair(type, job)))); }
  static RankMessage decode(std::string bytes) {
    const std::size_t size = bytes.size() - sizeof type - sizeof job;
    const auto header = unpack<std::pair<Type, std::uint64_t>>(std::string_view(bytes).substr(size));
    bytes.resize(size);
    return {header.first, header.second, std::move(bytes)};
  }
};

/// What one rank is to do of a Job.
struct JobShare {
  std::string kind;
  std::string argument;
  std::vector<Item> items;
  std::vector<std::uint64_t> weights;  ///< Empty: 1 each.
  bool urgent = false;
  std::uint32_t first_slice = 1;
  std::uint32_t longest_slice = 1;

  auto fields() { return std::tie(kind, argument, items, weights, urgent, first_slice, longest_slice); }
};

}  // namespace rankscope
