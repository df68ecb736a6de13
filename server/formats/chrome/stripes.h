#pragma once

#include <functional>

#include "server/formats/chrome/event_times.h"
#include "server/formats/chrome/kineto.h"
#include "server/model/reader.h"

/// Parsing one file on several threads. Each guesses where the first event of a stripe begins, and makes a
/// digest of the events from there to the first of the next stripe. A guess counts only if the stripe before
/// ends there.
namespace rankscope::chrome {

struct Thread;

/// What follows from an event's phase, pid, tid, name and category. Its reader fills it in.
struct ShapeFacts {
  Thread* thread = nullptr;  ///< Null until this and the next two are known.
  SlotKind kind = SlotKind::host;
  bool frames_recording = false;
  FunctionRef function = FunctionRef::none;
  TextRef label = TextRef::none;
};

/// An event, ready to be given its meaning.
struct ParsedEvent {
  const Event& members;
  EventTimes times;
  std::uint64_t offset;
  ShapeFacts& facts;                               ///< May be shared with earlier events.
  AttributesRef attributes = AttributesRef::none;  ///< If they are stored already.
};

void digest_stripes(const std::string& path, Piece piece, DigestSink& sink);

struct Replay {
  std::optional<FileHeader> header;  ///< Set if the digests reach the end of the file.
  std::uint64_t resume_at = 0;       ///< Else where the next event begins, or 0 if none was replayed.
};

/// Calls `visit` with the events of the sink's digests, as far as they fit together, and passes on their
/// warnings.
Replay replay_stripes(ParserSink& sink, const std::function<void(const ParsedEvent&)>& visit);

}  // namespace rankscope::chrome
