#include "tests/server/formats/hpctoolkit/database_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "tests/support/byte_writer.h"

namespace rankscope::hpctoolkit::writer {
namespace {

using testing::ByteWriter;

constexpr std::uint32_t kHostId = 0xa8c01a67;
constexpr std::string_view kInlinedPrefix = "[I] ";
/// Not in hpcprof's order, since readers must go by the names.
const std::vector<std::string> kKinds = {"THREAD", "NODE", "GPUSTREAM", "RANK", "GPUCONTEXT", "CORE"};

ByteWriter little() { return ByteWriter(std::endian::little); }

/// Pairs of kind and logical id.
std::vector<std::pair<std::uint8_t, std::uint32_t>> tuple_of(const Thread& thread) {
  std::vector<std::pair<std::uint8_t, std::uint32_t>> tuple = {{1, 0}};
  if (thread.rank) tuple.emplace_back(3, *thread.rank);
  if (thread.thread < 500) {
    tuple.insert(tuple.end(), {{5, 9}, {0, thread.thread}});
  } else {
    tuple.insert(tuple.end(), {{4, 1}, {2, thread.thread}});
  }
  return tuple;
}

/// It starts a little early, as real ones do.
std::pair<std::uint64_t, std::uint64_t> stated_range(const Run& run) {
  std::int64_t end = 0;
  for (const Thread& thread : run.threads) {
    if (!thread.samples.empty()) end = std::max(end, thread.samples.back().ns);
  }
  return {kStart - 36'000'000, kStart + run.stated_end_ns.value_or(end)};
}

void write_samples(ByteWriter& out, const Thread& thread, const Vintage& vintage = {}) {
  for (const Sample& sample : thread.samples) {
    const std::uint64_t distance = (vintage.flags & 2) != 0 && vintage.microseconds ? 5ULL << 54 : 0;
    out.u64((kStart + sample.ns) / (vintage.microseconds ? 1000 : 1) | distance).u32(sample.id);
    if ((vintage.flags & 1) != 0) out.u32(0x7fffffff);
  }
}

std::string escaped(std::string_view name) {
  std::string text;
  for (const char letter : name)
    text += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string{letter};
  return text;
}

std::string experiment_xml(const Run& run, const Vintage& vintage) {
  std::string procedures;
  std::string tree;
  int procedure = 0;
  for (const CallPath& path : run.paths) {
    std::string closing;
    for (std::string_view frame : path.frames) {
      const bool inlined = frame.starts_with(kInlinedPrefix);
      if (inlined) frame.remove_prefix(kInlinedPrefix.size());
      const std::string_view element = inlined ? "Pr" : "PF";
      procedure += 7;
      procedures += fmt::format("<Procedure i=\"{}\" n=\"{}\"/>\n", procedure, escaped(frame));
      tree += fmt::format("<{} i=\"1\" n=\"{}\" f=\"2\" l=\"12\"{}><L l=\"3-9\"><C i=\"2\">\n", element,
                          procedure, inlined ? " a=\"1\"" : "");
      closing.insert(0, fmt::format("</C></L></{}>", element));
    }
    tree += fmt::format("<S i=\"3\" it=\"{}\"><M n=\"0\" v=\"1\"/></S>{}\n", path.id, closing);
  }
  std::string kinds;
  for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
    kinds += fmt::format("<Identifier i=\"{}\" n=\"{}\"/>", kind, kKinds[kind]);
  }
  const auto [first, last] = stated_range(run);
  const std::uint64_t unit = vintage.microseconds ? 1000 : 1;
  return fmt::format(R"(<?xml version="1.0"?>
<!DOCTYPE HPCToolkitExperiment [ <!-- <PF n="7"> --> <!ATTLIST Pr a (1|0) "0"> ]>
<HPCToolkitExperiment><SecCallPathProfile><SecHeader><IdentifierNameTable>{}</IdentifierNameTable>
<TraceDBTable><TraceDB i="0" {} db-min-time="{}" db-max-time="{}"/></TraceDBTable>
<FileTable><File i="2" n="./src/solver.c"/></FileTable><ProcedureTable>{}</ProcedureTable></SecHeader>
<SecCallPathProfileData>{}</SecCallPathProfileData></SecCallPathProfile></HPCToolkitExperiment>)",
                     kinds, vintage.microseconds ? "" : "u=\"1000000000\"", first / unit, last / unit,
                     procedures, tree);
}

std::string hpctrace(const Thread& thread, const Vintage& vintage) {
  ByteWriter out;
  out.raw("HPCRUN-trace______").raw(vintage.short_headers ? "01.00b" : "01.01b");
  if (!vintage.short_headers) out.u64(vintage.flags);
  write_samples(out, thread, vintage);
  return out.bytes();
}

/// Writes children before their parents, so that every pointer is known when it is needed.
class MetaDbWriter {
 public:
  std::string write(const Run& run) {
    out_.raw("HPCTOOLKITmeta").u8(4).u8(0).zeros(8 * 16);
    ByteWriter names = little();
    for (const std::string& kind : kKinds) names.u64(text(kind));
    add_section(1, names, little().u8(kKinds.size()));

    ByteWriter entries = little();
    for (const CallPath& path : run.paths) {
      const std::string& root = path.frames.front();
      const ByteWriter children = chain(path);
      const std::uint16_t kind = root == "<program root>" ? 1 : root == "<thread root>" ? 2 : 3;
      const std::uint64_t name = text(kind == 3 ? root : "a thread");
      entries.raw(children.bytes()).u32(next_id_++).u16(kind).zeros(2).u64(name);
    }
    add_section(3, entries, little().u16(run.paths.size()).u8(32));
    return out_.raw("_meta.db").bytes();
  }

 private:
  std::uint64_t append(const ByteWriter& part) {
    out_.zeros(-out_.size() % 8);
    const std::uint64_t offset = out_.size();
    out_.raw(part.bytes());
    return offset;
  }

  std::uint64_t text(std::string_view name) { return append(little().raw(name).u8(0)); }

  void add_section(std::size_t index, const ByteWriter& array, const ByteWriter& counts) {
    const std::uint64_t start = append(little());
    append(little().u64(start + 16).field(counts.bytes(), 8).raw(array.bytes()));
    out_.patch(0x10 + 0x10 * index, little().u64(out_.size() - start).u64(start));
  }

  /// Returns the size of, and the pointer to, what it wrote.
  ByteWriter context(const ByteWriter& children, std::uint32_t id,
                     std::array<std::uint8_t, 3> flags_relation_type, const ByteWriter& words) {
    ByteWriter node = children;
    node.u32(id);
    for (const std::uint8_t byte : flags_relation_type) node.u8(byte);
    node.u8(words.size() / 8).zeros(8).raw(words.bytes());
    return little().u64(node.size()).u64(append(node));
  }

  ByteWriter frame(const ByteWriter& children, std::string_view name) {
    if (const std::size_t at = name.find("@0x"); at != std::string_view::npos) {
      const std::uint64_t module =
          append(little().u64(0).u64(text(fmt::format("/lib/{}", name.substr(0, at)))));
      const std::uint64_t address = std::stoull(std::string(name.substr(at + 3)), nullptr, 16);
      return context(children, next_id_++, {6, 1, 3}, little().zeros(16).u64(module).u64(address));
    }
    const bool inlined = name.starts_with(kInlinedPrefix);
    if (inlined) name.remove_prefix(kInlinedPrefix.size());
    const std::uint64_t function = append(little().u64(text(name)).zeros(32));
    return context(children, next_id_++, {1, static_cast<std::uint8_t>(inlined ? 2 : 1), 0},
                   little().u64(function));
  }

  ByteWriter chain(const CallPath& path) {
    ByteWriter below = context(little().zeros(16), path.id, {2, 0, 2}, little().zeros(16));
    for (std::size_t depth = path.frames.size() - 1; depth > 0; --depth) {
      below = frame(context(below, next_id_++, {0, 0, 1}, little()), path.frames[depth]);
    }
    return below;
  }

  ByteWriter out_ = little();
  std::uint32_t next_id_ = 1000;
};

std::string v4_profiles(const Run& run) {
  constexpr std::uint64_t kArray = 0x40;
  constexpr std::uint64_t kStride = 56;
  const std::size_t count = run.threads.size() + 1;
  ByteWriter out = little();
  out.raw("HPCTOOLKITprof").u8(4).u8(0).u64(0).u64(0x30).zeros(16);
  out.u64(kArray).u32(count).u8(kStride).zeros(3 + count * kStride);
  for (std::size_t index = 1; index < count; ++index) {
    out.patch(kArray + index * kStride + 0x20, little().u64(out.size()));
    const auto tuple = tuple_of(run.threads[index - 1]);
    out.u16(tuple.size()).zeros(6);
    for (const auto& [kind, id] : tuple) out.u8(kind).zeros(3).u32(id).u64(kHostId);
  }
  return out.raw("_prof.db").bytes();
}

/// Appends each thread's samples, and puts where they lie into its header, which has room at `first_offsets`.
void append_traces(ByteWriter& out, const Run& run, std::size_t first_offsets, std::size_t stride,
                   std::endian order) {
  for (std::size_t index = run.threads.size(); index-- > 0;) {
    const std::uint64_t begin = out.size();
    write_samples(out, run.threads[index]);
    out.patch(first_offsets + index * stride, ByteWriter(order).u64(begin).u64(out.size()));
  }
}

std::string v4_traces(const Run& run) {
  const auto [first, last] = stated_range(run);
  ByteWriter out = little();
  out.raw("HPCTOOLKITtrce").u8(4).u8(0).u64(0x20 + 24 * run.threads.size()).u64(0x20);
  out.u64(0x40).u32(run.threads.size()).u8(24).zeros(3).u64(first).u64(last);
  for (std::size_t index = 0; index < run.threads.size(); ++index) out.u32(index + 1).zeros(20);
  append_traces(out, run, 0x48, 24, std::endian::little);
  return out.raw("trace.db").bytes();
}

ByteWriter interim_header(std::string_view magic, std::size_t count, std::size_t stride) {
  return ByteWriter().raw(magic).u8(1).u8(0).u32(count).u16(1).u64(count * stride).u64(40);
}

}  // namespace

Files v4(const Run& run) {
  return {
      {"meta.db", MetaDbWriter().write(run)}, {"profile.db", v4_profiles(run)}, {"trace.db", v4_traces(run)}};
}

Files interim(const Run& run) {
  const std::size_t count = run.threads.size();
  ByteWriter traces = interim_header("HPCPROF-tracedb_", count, 22);
  ByteWriter profiles = interim_header("HPCPROF-profdb__", count + 1, 52).zeros(52 * (count + 1));
  for (std::size_t index = 1; index <= count; ++index) {
    traces.u32(index).zeros(18);
    profiles.patch(40 + 52 * index, ByteWriter().u64(profiles.size()));
    const auto tuple = tuple_of(run.threads[index - 1]);
    profiles.u16(tuple.size());
    for (const auto& [kind, id] : tuple) profiles.u16(0xc000 | kind).u64(kHostId).u64(id);
  }
  append_traces(traces, run, 46, 22, std::endian::big);
  return {{"experiment.xml", experiment_xml(run, {})},
          {"profile.db", profiles.raw("tfBDFORP").bytes()},
          {"trace.db", traces.bytes()}};
}

Files merged(const Run& run, const Vintage& vintage) {
  ByteWriter table = ByteWriter().u32(3).u32(run.threads.size());
  std::string traces;
  for (const Thread& thread : run.threads) {
    table.u32(thread.rank.value_or(0)).u32(thread.thread).u64(8 + 16 * run.threads.size() + traces.size());
    traces += hpctrace(thread, vintage);
  }
  return {{"experiment.xml", experiment_xml(run, vintage)},
          {"experiment.mt", table.raw(traces).u64(0xffffffffdeadf00d).bytes()}};
}

Files loose(const Run& run, const Vintage& vintage) {
  Files files = {{"experiment.xml", experiment_xml(run, vintage)}};
  for (const Thread& thread : run.threads) {
    files[fmt::format("my-app.x-{:06}-{:03}-{:08x}-{}{}.hpctrace", thread.rank.value_or(0), thread.thread,
                      kHostId, thread.pid, vintage.short_headers ? "" : "-0")] = hpctrace(thread, vintage);
  }
  return files;
}

Run hybrid_run() {
  return {.paths = {{5, {"<program root>", "main"}},
                    {9, {"<program root>", "main", "solve<T>", "[I] dot"}},
                    {70, {"<thread root>", "libomp.so@0x1f0"}},
                    {80, {"<program root>", "main", "<gpu kernel>"}},
                    {90, {"<no activity>"}}},
          .threads = {{1, 0, {{2000, 5}, {4000, 9}, {9000, 5}}},
                      {0, 500, {{3000, 80}, {5000, 0}, {6000, 80}, {7000, 90}}},
                      {0, 2, {}},
                      {0, 1, {{1000, 90}, {4000, 70}, {8000, 70}}},
                      {0, 0, {{2000, 5}, {3000, 9}, {6000, 5}, {8000, 5}}}}};
}

}  // namespace rankscope::hpctoolkit::writer
