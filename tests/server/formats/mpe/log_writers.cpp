#include "tests/server/formats/mpe/log_writers.h"

#include <algorithm>
#include <array>

namespace rankscope::mpe::writer {
namespace {

using testing::ByteWriter;

double seconds(Micros time) { return time / 1e6; }

/// A 32-bit count, then the entries.
std::string table(const std::vector<std::string>& entries) {
  ByteWriter out = ByteWriter().u32(entries.size());
  for (const std::string& entry : entries) out.raw(entry);
  return out.bytes();
}

std::string counted(const std::string& text) { return ByteWriter().u16(text.size()).raw(text).bytes(); }

ByteWriter clog2_header(Micros time, Member member, std::int32_t type) {
  return ByteWriter()
      .f64(seconds(time))
      .u32(member.communicator)
      .u32(member.rank)
      .u32(member.thread)
      .u32(type);
}

/// Ends the last block with a record of `type`, and fills it with junk.
void close_block(std::string& blocks, std::int32_t type) {
  blocks += clog2_header(0, {}, type).bytes();
  blocks.append(-blocks.size() % Clog2::kBlockBytes, '?');
}

ByteWriter clog2_message(std::int32_t action, Member peer, std::int32_t tag, std::int32_t bytes) {
  return ByteWriter().u32(action).u32(peer.communicator).u32(peer.rank).u32(tag).u32(bytes).zeros(4);
}

}  // namespace

Slog1& Slog1::thread(Place place, std::uint32_t pid, std::uint32_t tid, std::uint32_t rank) {
  threads_.push_back(ByteWriter().u16(place.node).u32(place.thread).u32(pid).u32(tid).u32(rank).bytes());
  return *this;
}

Slog1& Slog1::type(std::uint16_t type, const std::string& label, const std::string& color,
                   const std::vector<std::string>& arguments) {
  std::vector<std::string> fields = {std::to_string(type), "state", label, color};
  if (minor_version_ == 9) {
    fields.insert(fields.begin() + 1, "3");
    fields.emplace_back(arguments.empty() ? "0" : "1");
    if (!arguments.empty()) fields.push_back(std::to_string(arguments.size()));
    fields.insert(fields.end(), arguments.begin(), arguments.end());
  }
  ByteWriter entry;
  for (const std::string& field : fields) entry.field(field, minor_version_ == 9 ? 34 : 20).raw("\t");
  types_.push_back(entry.raw("\n").bytes());
  definitions_.push_back(
      ByteWriter().u16(type).u8(3).u16(arguments.empty() ? 0 : 1).u16(arguments.size()).bytes());
  return *this;
}

Slog1& Slog1::state(std::uint16_t type, Place place, Micros begin, Micros end, std::uint8_t bebits,
                    const std::vector<std::uint32_t>& arguments) {
  return record(64, type, bebits, begin, end, {place}, arguments);
}

Slog1& Slog1::arrow(std::uint16_t type, Place origin, Place destination, Micros begin, Micros end) {
  return record(192, type, 3, begin, end, {origin, destination}, {});
}

Slog1& Slog1::record(std::uint16_t kind, std::uint16_t type, std::uint8_t bebits, Micros begin, Micros end,
                     const std::vector<Place>& places, const std::vector<std::uint32_t>& arguments) {
  ByteWriter out = ByteWriter().u16(kind).u16(type).u8(bebits).f64(seconds(begin)).f64(seconds(end - begin));
  const std::uint8_t processor = records_.size() % 4;
  for (const Place& place : places) out.u16(place.node).u8(processor).u32(place.thread);
  out.zeros(minor_version_ == 9 ? 4 : 8);
  if (!arguments.empty()) out.u32(777);
  for (const std::uint32_t argument : arguments) out.u32(argument);
  records_.push_back({begin, end, ByteWriter().u16(out.size() + 2).raw(out.bytes()).bytes()});
  return *this;
}

std::string Slog1::frame(Micros begin, Micros end) const {
  std::array<std::vector<std::string>, 4> sectors;
  for (const Record& record : records_) {
    if (record.begin >= end || record.end < begin) continue;
    const bool earlier = record.begin < begin;
    sectors[record.end < end ? (earlier ? 1 : 0) : (earlier ? 2 : 3)].push_back(record.bytes);
  }
  ByteWriter head;
  std::string body;
  for (const std::vector<std::string>& sector : sectors) {
    const std::string records = table(sector).substr(4);
    head.u32(records.size()).u32(sector.size());
    body += records;
  }
  return head.raw(body).bytes();
}

std::string Slog1::bytes(Micros frame_length) const {
  std::vector<std::string> frames;
  std::size_t frame_bytes = 0;
  const Micros last = std::ranges::max(records_, {}, &Record::end).end;
  for (int index = 0; index * frame_length <= last; ++index) {
    frames.push_back(frame(index * frame_length, (index + 1) * frame_length));
    frame_bytes = std::max(frame_bytes, frames.back().size() + 5);
  }
  ByteWriter out = ByteWriter().u32(0).u32(minor_version_).u32(frame_bytes).u32(0).u32(frames.size() + 1);
  out.u16(0).u16(1).u16(0).zeros(48);
  const auto start_section = [&](std::size_t pointer) {
    out.raw("gap");
    out.patch(pointer, ByteWriter().u64(out.size()));
    return &out;
  };
  start_section(42)->raw(table(types_));
  start_section(58)->raw(table(definitions_));
  start_section(50)->raw(table(threads_));
  start_section(66)->zeros(16).u32(frames.size());
  const std::size_t first_frame = out.size() + 24 * (frames.size() + 1);
  for (std::size_t index = 0; index < frames.size(); ++index)
    out.u64(first_frame + index * frame_bytes).zeros(16);
  out.u64(0).f64(-1).f64(-1);
  for (const std::string& frame : frames) out.raw(frame).raw(std::string(frame_bytes - frame.size(), '?'));
  return out.bytes();
}

Clog2& Clog2::member(Member member, std::int32_t world_rank) {
  return record(0, {world_rank}, 9,
                ByteWriter().u32(100).u32(member.communicator).u32(member.rank).u32(world_rank).zeros(32));
}

Clog2& Clog2::host(std::int32_t world_rank, const std::string& name) {
  return record(0, {world_rank}, 9,
                ByteWriter().u32(1).u32(1000 + world_rank).u32(0).u32(world_rank).zeros(12).field(name, 20));
}

Clog2& Clog2::define_state(std::int32_t start, const std::string& name, const std::string& color,
                           const std::string& format) {
  ByteWriter body = ByteWriter().u32(start / 2).u32(start).u32(start + 1).zeros(4);
  return record(0, {}, 2, body.field(color, 24).field(name, 32).field(format, 40));
}

Clog2& Clog2::define_event(std::int32_t event, const std::string& name, const std::string& format) {
  return record(0, {}, 3,
                ByteWriter().u32(event).zeros(4).field("red", 24).field(name, 32).field(format, 40));
}

Clog2& Clog2::event(Micros time, Member member, std::int32_t event, const std::string& cargo) {
  return record(time, member, cargo.empty() ? 5 : 6,
                ByteWriter().u32(event).zeros(4).field(cargo, cargo.empty() ? 0 : 32));
}

Clog2& Clog2::send(Micros time, Member from, Member to, std::int32_t tag, std::int32_t bytes) {
  return record(time, from, 7, clog2_message(-101, to, tag, bytes));
}

Clog2& Clog2::receive(Micros time, Member to, Member from, std::int32_t tag) {
  return record(time, to, 7, clog2_message(-102, from, tag, 9999));
}

Clog2& Clog2::record(Micros time, Member member, std::int32_t type, const ByteWriter& body) {
  const ByteWriter record = clog2_header(time, member, type).raw(body.bytes());
  if (blocks_.size() % kBlockBytes + record.size() + 24 > kBlockBytes) close_block(blocks_, 1);
  blocks_ += record.bytes();
  return *this;
}

std::string Clog2::bytes() const {
  std::string blocks = blocks_;
  close_block(blocks, 0);
  std::string preamble =
      "CLOG-02.44|is_big_endian=|TRUE |is_finalzed=|TRUE |block_size=|" + std::to_string(kBlockBytes) +
      "|user_eventID_start=|600|commtable_fptr=|0|1073741824|" + std::to_string(1024 + blocks.size());
  std::ranges::replace(preamble, '|', '\0');
  return ByteWriter().field(preamble, 1024).raw(blocks).u32(0).bytes();
}

Slog2& Slog2::category(std::int32_t index, const std::string& name, std::int32_t topology,
                       std::uint32_t color, const std::vector<std::string>& keys) {
  ByteWriter out =
      ByteWriter().u32(index).raw(counted(name)).u32(topology).u32(0xff000000 | color).u8(1).u8(1);
  out.u16(keys.size() + 1);
  for (const std::string& key : keys) out.raw(counted(key));
  out.raw(counted(""))
      .raw(counted(std::string(keys.size(), 'd')))
      .u16(1)
      .u32(1)
      .zeros(patch_version_ == 6 ? 16 : 0);
  categories_.push_back(out.bytes());
  return *this;
}

Slog2& Slog2::line_map(const std::vector<std::string>& columns,
                       const std::vector<std::vector<std::int32_t>>& rows) {
  ByteWriter out = ByteWriter().raw(counted("View")).u32(columns.size());
  for (const std::string& column : columns) out.raw(counted(column));
  out.u32(rows.size());
  for (const std::vector<std::int32_t>& row : rows) {
    for (const std::int32_t value : row) out.u32(value);
  }
  maps_.push_back(out.u16(0).bytes());
  return *this;
}

Slog2& Slog2::primitive(std::int32_t category, const std::vector<Vertex>& vertices,
                        const std::vector<std::int32_t>& values) {
  ByteWriter out = ByteWriter().u8(0).u32(category).u16(4 * values.size());
  for (const std::int32_t value : values) out.u32(value);
  out.u16(vertices.size());
  for (const Vertex& vertex : vertices) out.f64(seconds(vertex.time)).u32(vertex.line);
  nodes_.back().push_back(out.bytes());
  return *this;
}

Slog2& Slog2::composite(std::int32_t category, std::size_t count) {
  std::vector<std::string>& node = nodes_.back();
  ByteWriter out = ByteWriter().u8(1).u32(category).raw(counted("info")).u16(count);
  for (std::size_t index = node.size() - count; index < node.size(); ++index) out.raw(node[index].substr(1));
  node.resize(node.size() - count);
  node.push_back(out.bytes());
  return *this;
}

Slog2& Slog2::next_node() {
  nodes_.emplace_back();
  return *this;
}

std::string Slog2::bytes() const {
  ByteWriter out = ByteWriter().raw(counted("SLOG 2.0." + std::to_string(patch_version_))).u16(2).zeros(94);
  std::vector<std::string> directory;
  for (const std::vector<std::string>& node : nodes_) {
    const std::string body = table({}) + table(node) + table({"a preview"});
    const ByteWriter entry = ByteWriter().zeros(22).u64(out.size()).u32(34 + body.size());
    directory.insert(directory.begin(), entry.bytes());
    out.raw(entry.bytes()).raw(body);
  }
  const auto append_table = [&](std::size_t pointer, const std::vector<std::string>& entries) {
    out.patch(pointer, ByteWriter().u64(out.size()).u32(table(entries).size()));
    out.raw(table(entries));
  };
  append_table(24, categories_);
  append_table(48, maps_);
  append_table(72, directory);
  return out.bytes();
}

Slog1 exchange_slog1(int minor_version) {
  const Place first{0, 0};
  const Place second{1, 0};
  Slog1 log(minor_version);
  log.thread(first, 10, 11, 0).thread(second, 20, 21, 1);
  log.type(1, "main", "blue:gray3")
      .type(2, " send ", "Light Blue", {"tag"})
      .type(3, "receive", "no such colour");
  log.type(999, "Forward Arrow", "white");
  log.state(2, first, 5, 15, 3, {7}).arrow(999, first, second, 6, 24).state(3, second, 8, 25);
  return log.state(1, second, 2, 38).state(1, first, 0, 40);
}

Clog2 exchange_clog2() {
  Clog2 log;
  log.member({0}, 0).member({1}, 1).host(0, "north").host(1, "south").define_state(600, "main", "blue:gray3");
  log.event(0, {0}, 600).event(2, {1}, 600).event(5, {0}, 10).send(6, {0}, {1}, 7, 64).event(8, {1}, 12);
  log.event(15, {0}, 11).receive(24, {1}, {0}, 7).event(25, {1}, 13).event(38, {1}, 601).event(40, {0}, 601);
  return log.define_state(10, " send ", "Light Blue").define_state(12, "receive", "no such colour");
}

Slog2 exchange_slog2(int patch_version) {
  Slog2 log(patch_version);
  log.category(-3, "Preview_State", 1).category(0, "message", 2, 0xffffff, {"msg_tag=", ", msg_size="});
  log.category(30, "main", 1, 0x0000ff).category(7, " send ", 1, 0xadd8e6).category(9, "receive", 1);
  log.line_map({"world_rank"}, {{0, 0}, {1, 1}, {65536, 1}})
      .line_map({"LineID"}, {{0, 0}, {1, 1}, {65536, 65536}});
  log.primitive(7, {{5, 0}, {15, 0}}).next_node().primitive(9, {{8, 65536}, {25, 65536}}).next_node();
  return log.primitive(0, {{6, 0}, {24, 65536}}, {7, 64})
      .primitive(30, {{0, 0}, {40, 0}})
      .primitive(30, {{2, 1}, {38, 1}});
}

}  // namespace rankscope::mpe::writer
