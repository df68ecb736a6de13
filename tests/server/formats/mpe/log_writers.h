#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/byte_writer.h"

namespace rankscope::mpe::writer {

/// All times here are in microseconds.
using Micros = double;

/// A thread of a node.
struct Place {
  std::uint16_t node = 0;
  std::uint32_t thread = 0;
};

class Slog1 {
 public:
  /// Version 0.9, or 0.7.
  explicit Slog1(int minor_version = 9) : minor_version_(minor_version) {}

  Slog1& thread(Place place, std::uint32_t pid, std::uint32_t tid, std::uint32_t rank);
  /// Records of a type with arguments have one association before them.
  Slog1& type(std::uint16_t type, const std::string& label, const std::string& color,
              const std::vector<std::string>& arguments = {});
  Slog1& state(std::uint16_t type, Place place, Micros begin, Micros end, std::uint8_t bebits = 3,
               const std::vector<std::uint32_t>& arguments = {});
  Slog1& arrow(std::uint16_t type, Place origin, Place destination, Micros begin, Micros end);

  /// With a frame for each `frame_length`. Records that span frames are copied into each.
  std::string bytes(Micros frame_length = 10) const;

 private:
  struct Record {
    Micros begin;
    Micros end;
    std::string bytes;
  };

  Slog1& record(std::uint16_t kind, std::uint16_t type, std::uint8_t bebits, Micros begin, Micros end,
                const std::vector<Place>& places, const std::vector<std::uint32_t>& arguments);
  std::string frame(Micros begin, Micros end) const;

  int minor_version_;
  std::vector<std::string> threads_;
  std::vector<std::string> types_;
  std::vector<std::string> definitions_;
  std::vector<Record> records_;
};

/// A thread of a member of a communicator.
struct Member {
  std::int32_t rank = 0;
  std::int32_t thread = 0;
  std::int32_t communicator = 0;
};

/// Records are written in the order of the calls.
class Clog2 {
 public:
  static constexpr std::size_t kBlockBytes = 512;

  Clog2& member(Member member, std::int32_t world_rank);
  Clog2& host(std::int32_t world_rank, const std::string& name);
  /// The state's end is the event after `start`.
  Clog2& define_state(std::int32_t start, const std::string& name, const std::string& color,
                      const std::string& format = "");
  Clog2& define_event(std::int32_t event, const std::string& name, const std::string& format = "");
  Clog2& event(Micros time, Member member, std::int32_t event, const std::string& cargo = "");
  Clog2& send(Micros time, Member from, Member to, std::int32_t tag, std::int32_t bytes);
  Clog2& receive(Micros time, Member to, Member from, std::int32_t tag);

  std::string bytes() const;

 private:
  Clog2& record(Micros time, Member member, std::int32_t type, const testing::ByteWriter& body);

  std::string blocks_;
};

class Slog2 {
 public:
  struct Vertex {
    Micros time;
    std::int32_t line;
  };

  /// Version 2.0.`patch_version`.
  explicit Slog2(int patch_version = 6) : patch_version_(patch_version) {}

  /// The topology is 0 for events, 1 for states and 2 for arrows. Each key precedes an integer.
  Slog2& category(std::int32_t index, const std::string& name, std::int32_t topology, std::uint32_t color = 0,
                  const std::vector<std::string>& keys = {});
  /// Each row is a line and its values.
  Slog2& line_map(const std::vector<std::string>& columns,
                  const std::vector<std::vector<std::int32_t>>& rows);
  Slog2& primitive(std::int32_t category, const std::vector<Vertex>& vertices,
                   const std::vector<std::int32_t>& values = {});
  /// Groups the last `count` primitives.
  Slog2& composite(std::int32_t category, std::size_t count);
  /// What follows goes into another node.
  Slog2& next_node();

  std::string bytes() const;

 private:
  int patch_version_;
  std::vector<std::string> categories_;
  std::vector<std::string> maps_;
  std::vector<std::vector<std::string>> nodes_ = {{}};
};

/// One small run in each format. Rank 0 is in `main` from 0 to 40 and in `send` from 5 to 15; rank 1 is in
/// `main` from 2 to 38 and in `receive` from 8 to 25. A message leaves at 6 and arrives at 24.
Slog1 exchange_slog1(int minor_version = 9);
Clog2 exchange_clog2();
Slog2 exchange_slog2(int patch_version = 6);

}  // namespace rankscope::mpe::writer
