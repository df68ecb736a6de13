#include "server/formats/mpe/clog2_definitions.h"

#include <algorithm>

#include "common/error.h"
#include "server/formats/mpe/drawing.h"
#include "server/formats/mpe/names.h"

namespace rankscope::mpe {
namespace {

/// From a colour, a name and a format, which end both kinds of definition.
EventMeaning meaning_in(std::string_view body) {
  const std::string_view texts = body.substr(body.size() - 96);
  return {.name = std::string(field_text(texts.substr(24, 32))),
          .color = named_color(field_text(texts.substr(0, 24))),
          .format = InfoFormat(field_text(texts.substr(56)))};
}

void define_state(std::int32_t start, std::int32_t end, EventMeaning meaning, Clog2Definitions& definitions) {
  meaning.state = start;
  meaning.role = EventMeaning::Piece::end;
  definitions.events[end] = meaning;
  meaning.role = EventMeaning::Piece::start;
  definitions.events[start] = std::move(meaning);
}

void define_event(const Clog2Record& record, Clog2Definitions& definitions) {
  EventMeaning& meaning = definitions.events[record.word(0)];
  if (meaning.role == EventMeaning::Piece::solo) meaning = meaning_in(record.body);
}

void define_member(const Clog2Record& record, Clog2Definitions& definitions) {
  constexpr std::int32_t kSelf = 1;
  constexpr std::size_t kHostAt = 28;
  if (record.word(2) < 0) return;
  definitions.world_ranks[pair_key(record.word(1), record.word(2))] = record.word(3);
  // Each process makes the id of its own self communicator, which holds the name of its host.
  if (record.word(0) == kSelf) definitions.hosts[record.word(3)] = field_text(record.body.substr(kHostAt));
}

/// MPE numbers the events of MPI's states in pairs from 0.
void define_lost_states(const Clog2Preamble& preamble, Clog2Definitions& definitions) {
  constexpr std::int64_t kMostEvents = 10'000;
  for (std::int32_t start = 0; start + 1 < std::min(preamble.first_user_event, kMostEvents); start += 2) {
    if (definitions.events.contains(start) || definitions.events.contains(start + 1)) continue;
    define_state(start, start + 1, {.name = fmt::format("MPI_state_{}", start / 2)}, definitions);
  }
}

}  // namespace

Clog2Definitions read_clog2_definitions(LogFile& file, const Clog2Preamble& preamble, TraceSink& sink) {
  Clog2Definitions definitions;
  bool damaged = false;
  const auto visit = [&](const Clog2Record& record) {
    if (record.type == RecordType::state_definition) {
      define_state(record.word(1), record.word(2), meaning_in(record.body), definitions);
    }
    if (record.type == RecordType::event_definition) define_event(record, definitions);
    if (record.type == RecordType::communicator) define_member(record, definitions);
  };
  scan_clog2(file, preamble, visit, [&](const Damage& damage) {
    damaged = true;
    if (damage.is_cut()) {
      sink.warn("cut_file",
                fmt::format("{}; MPI calls go by number if their names were lost", damage.what()));
    } else {
      sink.warn("damaged_block", fmt::format("{}; the rest of that block was left out", damage.what()));
    }
  });
  const bool is_preview = file.has_enough();
  if (is_preview) scan_clog2_tail(file, preamble, visit);
  if (damaged || is_preview) define_lost_states(preamble, definitions);
  return definitions;
}

}  // namespace rankscope::mpe
