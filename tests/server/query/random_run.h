#pragma once

#include <random>
#include <string>
#include <vector>

#include "server/model/sink.h"
#include "tests/serving/local_server.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {

using Path = std::vector<std::string>;

struct PlainSlot {
  std::size_t path;  ///< In `RandomRun::paths`.
  Interval time;
};

/// A stretch in which one stack holds.
using Stretch = PlainSlot;

struct PlainTrack {
  std::uint32_t process;
  bool main;
  std::vector<std::pair<Time, std::size_t>> steps;
  std::vector<PlainSlot> slots;  ///< In the order in which they open.
  std::vector<Stretch> stretches;
};

struct PlainMessage {
  std::uint32_t from_track, to_track;
  Time sent, received;
  std::int64_t tag;
  std::uint64_t bytes;
};

struct PlainCollective {
  std::vector<std::pair<std::uint32_t, Interval>> members;  ///< Tracks and their calls.
};

/// A seeded run held in plain lists: the twin of the store. It has empty tracks, slots of length zero,
/// deep recursion, bursts in long idle spans and times below zero.
class RandomRun {
 public:
  enum class Form { calls, samples, mapped_samples };

  RandomRun(unsigned seed, Form recorded_as);

  /// A server of this run, with so little memory that sorting spills.
  ServerSetup setup(int ranks, unsigned threads) const;
  Time between(Time low, Time high) { return std::uniform_int_distribution<Time>(low, high)(random); }
  /// Of any length, often with its ends on steps.
  Interval window();

  std::mt19937_64 random;
  Form form;
  std::vector<Path> paths{{}};
  std::vector<bool> waits{false};  ///< By path.
  std::vector<PlainTrack> tracks;  ///< Those with steps, in natural order.
  std::vector<PlainMessage> messages;
  std::vector<PlainCollective> collectives;
  std::vector<std::pair<Time, double>> counter;
  std::vector<std::pair<Time, std::uint32_t>> markers;
  std::uint32_t processes = 0;
  Interval span;

 private:
  std::size_t path_number(const Path& path);
  void add_track(std::uint32_t process, bool main);
  void add_events();
  void read_process(std::uint32_t process, TraceSink& sink) const;
  void read_steps(const PlainTrack& track, TrackRef ref, TraceSink& sink) const;
  void map_records(TraceSink& sink) const;
  ContextRef context_of(std::size_t path, TraceSink& sink) const;

  std::map<Path, std::size_t> numbers_{{{}, 0}};
  ScratchFolder folder_;
};

}  // namespace rankscope::testing
