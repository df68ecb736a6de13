#include <fmt/core.h>

#include "server/synth/noise.h"
#include "server/synth/output_file.h"
#include "server/synth/schedule.h"
#include "server/synth/solver.h"
#include "server/synth/writers.h"

namespace rankscope::synth {
namespace {

constexpr Time kEpochOfRun = 1'700'000'000'000'000'000;
/// Version 01.01, big-endian, no flags.
constexpr std::string_view kTraceHeader{"HPCRUN-trace______01.01b\0\0\0\0\0\0\0\0", 32};
constexpr std::uint64_t kEndMarker = 0xFFFFFFFFDEADF00D;

template <class Number>
void write_big_endian(OutputFile& out, Number number) {
  std::array<char, sizeof number> bytes{};
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, number >>= 8)
    *byte = static_cast<char>(number);
  out.write({bytes.data(), bytes.size()});
}

/// The solver's calling contexts, with the time sampled in each. A node's number is its trace id.
class SampledTree {
 public:
  static constexpr std::uint32_t kRoot = 0;

  std::uint32_t parent(std::uint32_t node) const { return nodes_[node].parent; }
  void add_time(std::uint32_t node, Time time) { nodes_[node].time += time; }

  std::uint32_t child(std::uint32_t node, Function function) {
    if (nodes_[node].children[index_of(function)] == kRoot) {
      nodes_[node].children[index_of(function)] = nodes_.size();
      nodes_.push_back({function, node});
    }
    return nodes_[node].children[index_of(function)];
  }

  void add_profile(Truth& truth) const {
    for (std::uint32_t leaf = 1; leaf < nodes_.size(); ++leaf) {
      if (nodes_[leaf].time == 0) continue;
      for (std::uint32_t node = leaf; node != kRoot; node = parent(node)) {
        FunctionTruth& function =
            truth.functions[std::string(kFunctions[index_of(nodes_[node].function)].name)];
        function.inclusive += nodes_[leaf].time;
        if (node == leaf) function.exclusive += nodes_[leaf].time;
      }
    }
  }

  void write_callees(std::uint32_t node, OutputFile& out) const {
    for (const std::uint32_t callee : nodes_[node].children) {
      if (callee == kRoot) continue;
      const std::size_t function = index_of(nodes_[callee].function);
      const std::uint32_t line = kFunctions[function].line;
      if (node != kRoot) out.write(fmt::format("<C i=\"{0}\" s=\"{0}\" l=\"0\">", 3 * callee));
      out.write(fmt::format("<PF i=\"{0}\" s=\"{0}\" l=\"{1}\" lm=\"1\" f=\"{2}\" n=\"{2}\">\n",
                            3 * callee + 1, line, function + 1));
      out.write(fmt::format("<S i=\"{0}\" s=\"{0}\" l=\"{1}\" it=\"{2}\"/>\n", 3 * callee + 2, line, callee));
      write_callees(callee, out);
      out.write(node != kRoot ? "</PF></C>\n" : "</PF>\n");
    }
  }

 private:
  struct Node {
    Function function = Function::main;
    std::uint32_t parent = kRoot;
    Time time = 0;
    std::array<std::uint32_t, kFunctions.size()> children{};
  };
  std::vector<Node> nodes_{1};
};

/// Writes the records of one rank: at its start, after each slightly uneven period, and at its end.
class Sampler {
 public:
  Sampler(std::uint32_t rank, SampledTree& tree, OutputFile& out, Truth& truth)
      : tree_(tree), out_(out), truth_(truth), noise_(truth.options.seed, rank, 0, Stream::samples) {}

  void follow(const Event& event) {
    if (event.kind != Event::Kind::enter && event.kind != Event::Kind::leave) return;
    if (node_ == SampledTree::kRoot) due_ = event.time;
    for (; due_ < event.time; due_ += noise_.around(truth_.options.sample_period, 0.05)) record(due_);
    const std::uint32_t next =
        event.kind == Event::Kind::enter ? tree_.child(node_, event.function) : tree_.parent(node_);
    if (next == SampledTree::kRoot) record(event.time);
    node_ = next;
  }

 private:
  void record(Time time) {
    write_big_endian<std::uint64_t>(out_, kEpochOfRun + time);
    write_big_endian(out_, node_);
    tree_.add_time(recorded_node_, time - recorded_time_);
    recorded_node_ = node_;
    recorded_time_ = time;
    ++truth_.events;
    truth_.end = std::max(truth_.end, time);
  }

  SampledTree& tree_;
  OutputFile& out_;
  Truth& truth_;
  Noise noise_;
  Time due_ = 0;
  std::uint32_t node_ = SampledTree::kRoot;
  Time recorded_time_ = 0;
  std::uint32_t recorded_node_ = SampledTree::kRoot;
};

void write_experiment_xml(const std::filesystem::path& file, const SampledTree& tree, Time end) {
  OutputFile out(file);
  out.write(fmt::format(R"(<?xml version="1.0"?>
<HPCToolkitExperiment version="2.2">
<Header n="solver"><Info/></Header>
<SecCallPathProfile i="0" n="solver">
<SecHeader>
<MetricTable/>
<TraceDBTable>
<TraceDB i="0" u="1000000000" db-glob="*.hpctrace" db-min-time="{}" db-max-time="{}" db-header-sz="{}"/>
</TraceDBTable>
<LoadModuleTable><LoadModule i="1" n="solver"/></LoadModuleTable>
<FileTable>
)",
                        kEpochOfRun, kEpochOfRun + end, kTraceHeader.size()));
  for (std::size_t id = 1; const SolverFunction& function : kFunctions) {
    out.write(fmt::format("<File i=\"{}\" n=\"{}\"/>\n", id++,
                          function.is_mpi() ? "&lt;unknown file&gt;" : function.file));
  }
  out.write("</FileTable>\n<ProcedureTable>\n");
  for (std::size_t id = 1; const SolverFunction& function : kFunctions) {
    out.write(fmt::format("<Procedure i=\"{}\" n=\"{}\"/>\n", id++, function.name));
  }
  out.write("</ProcedureTable>\n</SecHeader>\n<SecCallPathProfileData>\n");
  tree.write_callees(SampledTree::kRoot, out);
  out.write("</SecCallPathProfileData>\n</SecCallPathProfile>\n</HPCToolkitExperiment>\n");
  out.close();
}

void write_offset_table(const std::vector<std::uint64_t>& offsets, OutputFile& out) {
  write_big_endian<std::uint32_t>(out, offsets.size() > 1 ? 1 : 0);  // Whether some rank is not 0.
  write_big_endian<std::uint32_t>(out, offsets.size());
  for (std::uint32_t rank = 0; rank < offsets.size(); ++rank) {
    write_big_endian(out, rank);
    write_big_endian<std::uint32_t>(out, 0);  // The thread.
    write_big_endian(out, offsets[rank]);
  }
}

}  // namespace

void write_hpctoolkit(const std::filesystem::path& folder, Truth& truth) {
  Solver solver(truth.options);
  Schedule schedule(solver, truth.options, folder);
  SampledTree tree;
  OutputFile out(folder / "experiment.mt");
  std::vector<std::uint64_t> offsets(truth.options.ranks);
  write_offset_table(offsets, out);
  for (std::uint32_t rank = 0; rank < offsets.size(); ++rank) {
    offsets[rank] = out.offset();
    out.write(kTraceHeader);
    Sampler sampler(rank, tree, out, truth);
    schedule.for_each_segment([&](const Segment& segment) {
      for (const Event& event : solver.events(rank, segment)) sampler.follow(event);
    });
  }
  write_big_endian(out, kEndMarker);
  out.seek(0);
  write_offset_table(offsets, out);
  out.close();
  write_experiment_xml(folder / "experiment.xml", tree, truth.end);
  truth.trace = ".";
  truth.tracks = truth.options.ranks;
  truth.faults = schedule.faults();
  tree.add_profile(truth);
}

}  // namespace rankscope::synth
