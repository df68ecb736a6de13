#include "server/import/lanes.h"

namespace rankscope {

void Lanes::Lane::leave_until(Time time) {
  for (; !ends.empty() && ends.back() <= time; ends.pop_back()) recorder.leave(ends.back());
}

Lanes::Lanes(const Recording& recording, std::uint32_t track)
    : recording_(recording),
      track_(track),
      tolerance_(recording.definitions.tracks[track].info.overlap_tolerance) {
  lanes_.push_back(std::make_unique<Lane>(Lane{{recording, track}}));
}

void Lanes::add(const LooseSlot& slot) {
  const auto [begin, end] = slot.time;
  Lane& first = *lanes_[0];
  first.leave_until(begin);
  for (; first.room() < end && first.room() - begin <= tolerance_; first.ends.pop_back()) {
    recording_.warn("slot_shortened", "a call overlaps the next by the clock's resolution and was cut back",
                    track_, begin);
    first.recorder.leave(begin);
  }
  const std::size_t number = end <= first.room() ? 0 : extra_lane_for(slot);
  lanes_[number]->recorder.enter(begin, slot.function, slot.attributes, slot.end_attributes);
  lanes_[number]->ends.push_back(end);
  if (number == 0) return;
  deadlines_.emplace(end, number);
  update_room(number);
  if (recording_.definitions.tracks[track_].info.kind != TrackKind::other) {
    recording_.warn("overlapping_slot",
                    "a call overlaps another without nesting and was moved, whole, to an extra lane", track_,
                    begin);
  }
}

std::size_t Lanes::extra_lane_for(const LooseSlot& slot) {
  for (; !deadlines_.empty() && deadlines_.top().first <= slot.time.begin; deadlines_.pop()) {
    lanes_[deadlines_.top().second]->leave_until(slot.time.begin);
    update_room(deadlines_.top().second);
  }
  if (most_room_.empty() || most_room_[1] < slot.time.end) {
    add_lane();
    return lanes_.size() - 1;
  }
  const std::size_t leaves = most_room_.size() / 2;
  std::size_t node = 1;
  while (node < leaves) node = 2 * node + (most_room_[2 * node] < slot.time.end ? 1 : 0);
  return node - leaves;
}

void Lanes::add_lane() {
  std::vector<DefinedTrack>& tracks = recording_.definitions.tracks;
  DefinedTrack added{tracks[track_].info, tracks[track_].part, track_,
                     static_cast<std::uint32_t>(lanes_.size())};
  added.info.identity.reset();
  tracks.push_back(std::move(added));
  lanes_.push_back(std::make_unique<Lane>(Lane{{recording_, static_cast<std::uint32_t>(tracks.size() - 1)}}));
  if (lanes_.size() <= most_room_.size() / 2) return;
  most_room_.assign(2 * std::bit_ceil(lanes_.size()), -kTimeLimit);
  for (std::size_t lane = 1; lane < lanes_.size(); ++lane) update_room(lane);
}

void Lanes::update_room(std::size_t lane) {
  std::size_t node = most_room_.size() / 2 + lane;
  most_room_[node] = lanes_[lane]->room();
  while ((node /= 2) > 0) most_room_[node] = std::max(most_room_[2 * node], most_room_[2 * node + 1]);
}

void Lanes::add_end(const Half& half) {
  lanes_[0]->leave_until(half.end.time - 1);
  lanes_[0]->recorder.add_end(half);
}

void Lanes::close() {
  for (const auto& lane : lanes_) {
    lane->leave_until(kTimeLimit);
    lane->recorder.close(-kTimeLimit);
  }
}

}  // namespace rankscope
