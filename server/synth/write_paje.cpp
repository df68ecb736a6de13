#include <fmt/compile.h>

#include <algorithm>

#include "server/synth/output_file.h"
#include "server/synth/schedule.h"
#include "server/synth/solver.h"
#include "server/synth/writers.h"

namespace rankscope::synth {
namespace {

constexpr std::string_view kPajeFile = "smpi.trace";
constexpr std::string_view kComputing = "computing";

/// The layouts and ids that SimGrid uses, each as its name and id and then its fields.
const std::vector<std::vector<std::string_view>> kLayouts = {
    {"PajeDefineContainerType 0", "Alias string", "Type string", "Name string"},
    {"PajeDefineStateType 2", "Alias string", "Type string", "Name string"},
    {"PajeDefineLinkType 4", "Alias string", "Type string", "StartContainerType string",
     "EndContainerType string", "Name string"},
    {"PajeDefineEntityValue 5", "Alias string", "Type string", "Name string", "Color color"},
    {"PajeCreateContainer 6", "Time date", "Alias string", "Type string", "Container string", "Name string"},
    {"PajeDestroyContainer 7", "Time date", "Type string", "Name string"},
    {"PajePushState 12", "Time date", "Type string", "Container string", "Value string", "Size int"},
    {"PajePopState 13", "Time date", "Type string", "Container string"},
    {"PajeStartLink 15", "Time date", "Type string", "Container string", "Value string",
     "StartContainer string", "Key string", "Size int"},
    {"PajeEndLink 16", "Time date", "Type string", "Container string", "Value string", "EndContainer string",
     "Key string"},
};
// The numbers above.
constexpr int kDestroy = 7, kPush = 12, kPop = 13, kStartLink = 15, kEndLink = 16;

/// SMPI knows no function of the program: it has flat states, for MPI calls and for the work between them.
std::string state_name(const SolverFunction& function) {
  return function.is_mpi() ? fmt::format("P{}", function.name) : std::string(kComputing);
}

/// The alias of a function's state. All work shares one.
std::size_t state_alias(Function function) {
  constexpr std::size_t kFirstAlias = 4;
  return kFirstAlias + (kFunctions[index_of(function)].is_mpi() ? index_of(function) : 0);
}

class PajeWriter {
 public:
  PajeWriter(const std::filesystem::path& file, Truth& truth) : out_(file), truth_(truth) { write_header(); }

  void add(std::uint32_t rank, std::uint64_t segment, std::span<const Event> events) {
    const std::uint32_t own = rank + 1;
    for (const Event& event : events) {
      const bool is_state = kFunctions[index_of(event.function)].role != RegionKind::phase;
      const std::uint32_t peer = event.peer + 1;
      if (event.kind == Event::Kind::enter && is_state) {
        line(kPush, event.time, FMT_COMPILE(" 2 {} {} NA\n"), own, state_alias(event.function));
        state_begin_ = event.time;
      } else if (event.kind == Event::Kind::leave && is_state) {
        line(kPop, event.time, FMT_COMPILE(" 2 {} \n"), own);
        states_[index_of(event.function)].add_call(event.time - state_begin_, 0);
        truth_.end = std::max(truth_.end, event.time);
      } else if (event.kind == Event::Kind::send) {
        line(kStartLink, event.time, FMT_COMPILE(" 3 0 PTP {} {}_{}_{}_{} {}\n"), own, own, peer, event.tag,
             segment, event.amount);
        ++truth_.messages;
        truth_.message_bytes += event.amount;
      } else if (event.kind == Event::Kind::end_collective && rank == 0) {
        ++truth_.collectives;
      } else if (event.kind == Event::Kind::receive) {
        line(kEndLink, event.time, FMT_COMPILE(" 3 0 PTP {} {}_{}_{}_{}\n"), own, peer, own, event.tag,
             segment);
      }
    }
    if (lines_.size() > kMostSortedLines) flush();
  }

  /// Writes the lines held, in the order of time.
  void flush() {
    std::ranges::stable_sort(lines_, {}, &Line::time);
    for (const Line& held : lines_) out_.write(std::string_view(text_.data() + held.offset, held.length));
    truth_.events += lines_.size();
    lines_.clear();
    text_.clear();
  }

  void finish() {
    for (std::uint32_t rank = 0; rank < truth_.options.ranks; ++rank) {
      line(kDestroy, truth_.end, FMT_COMPILE(" 1 {}\n"), rank + 1);
    }
    flush();
    out_.close();
    truth_.slots = 0;
    for (std::size_t i = 0; i < kFunctions.size(); ++i) {
      if (states_[i].calls == 0) continue;
      FunctionTruth& state = truth_.functions[state_name(kFunctions[i])];
      state.calls += states_[i].calls;
      state.exclusive = state.inclusive += states_[i].inclusive;
      *truth_.slots += states_[i].calls;
    }
  }

 private:
  static constexpr std::size_t kMostSortedLines = 1 << 19;

  struct Line {
    Time time;
    std::uint32_t offset;
    std::uint32_t length;
  };

  void write_header() {
    out_.write("#This file was generated using rankscope-synth, in the manner of SimGrid's SMPI\n");
    for (const auto& layout : kLayouts) {
      out_.write(fmt::format("%EventDef {}\n%       {}\n%EndEventDef\n", layout.front(),
                             fmt::join(layout.begin() + 1, layout.end(), "\n%       ")));
    }
    out_.write("0 1 0 MPI\n2 2 1 MPI_STATE\n4 3 0 1 1 MPI_LINK\n");
    out_.write(fmt::format("5 {} 2 {} \"0 1 1\"\n", state_alias(Function::smooth), kComputing));
    for (std::size_t i = 0; i < kFunctions.size(); ++i) {
      if (!kFunctions[i].is_mpi()) continue;
      out_.write(fmt::format("5 {} 2 {} \"1 0.{} 0.{}\"\n", state_alias(static_cast<Function>(i)),
                             state_name(kFunctions[i]), i * 3 % 8, i % 4));
    }
    for (std::uint32_t rank = 0; rank < truth_.options.ranks; ++rank) {
      out_.write(fmt::format("6 0.000000000 {} 1 0 \"rank-{}\"\n", rank + 1, rank));
    }
  }

  template <class Rest, class... Fields>
  void line(int id, Time time, Rest rest, Fields... fields) {
    constexpr Time kSecond = 1'000'000'000;
    const auto offset = static_cast<std::uint32_t>(text_.size());
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{} {}.{:09}"), id, time / kSecond, time % kSecond);
    fmt::format_to(fmt::appender(text_), rest, fields...);
    lines_.push_back({time, offset, static_cast<std::uint32_t>(text_.size() - offset)});
  }

  OutputFile out_;
  Truth& truth_;
  fmt::memory_buffer text_;
  std::vector<Line> lines_;
  Time state_begin_ = 0;
  std::array<FunctionTruth, kFunctions.size()> states_;
};

}  // namespace

void write_paje(const std::filesystem::path& folder, Truth& truth) {
  Solver solver(truth.options);
  Schedule schedule(solver, truth.options, folder);
  PajeWriter writer(folder / kPajeFile, truth);
  schedule.for_each_segment([&](const Segment& segment) {
    for (std::uint32_t rank = 0; rank < truth.options.ranks; ++rank) {
      writer.add(rank, segment.index, solver.events(rank, segment));
    }
    writer.flush();
  });
  writer.finish();
  truth.trace = kPajeFile;
  truth.tracks = truth.options.ranks;
  truth.faults = schedule.faults();
  for (FaultTruth& fault : truth.faults) {
    if (!fault.function.empty()) fault.function = kComputing;
  }
}

}  // namespace rankscope::synth
