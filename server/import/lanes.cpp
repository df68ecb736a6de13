#include "server/import/lanes.h"

namespace rankscope {

void Lanes::Lane::leave_until(Time time) {
  for (; !ends.empty() && ends.back() <= time; ends.pop_back()) recorder.leave(ends.back());
}

Lanes::Lanes(const RecorderContext& context, std::uint32_t track)
    : context_(context), track_(track), tolerance_(context.catalog.tracks[track].info.overlap_tolerance) {
  lanes_.push_back(std::make_unique<Lane>(Lane{{context, track}}));
}

void Lanes::add(const LooseSlot& slot, bool is_gpu_work) {
  const auto [begin, end] = slot.time;
  Lane& first = *lanes_[0];
  first.leave_until(begin);
  for (; first.room() < end && first.room() - begin <= tolerance_; first.ends.pop_back()) {
    context_.warn("slot_shortened", "a call overlaps the next by the clock's resolution and was cut back",
                  track_, begin);
    first.recorder.leave(begin);
    first.gpu_busy_until = std::min(first.gpu_busy_until, begin);
  }
  // Something of no length hides nothing, and may be a rounded kernel that ran just before.
  const bool runs_beside = is_gpu_work && begin < first.gpu_busy_until && begin < end;
  const std::size_t number = end <= first.room() && !runs_beside ? 0 : extra_lane_for(slot);
  if (is_gpu_work) lanes_[number]->gpu_busy_until = std::max(lanes_[number]->gpu_busy_until, end);
  lanes_[number]->recorder.enter(begin, slot.function, slot.attributes, slot.end_attributes);
  lanes_[number]->ends.push_back(end);
  if (number == 0) return;
  deadlines_.emplace(end, number);
  update_room(number);
  if (context_.catalog.tracks[track_].info.kind != TrackKind::other) {
    context_.warn("overlapping_slot",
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
  std::vector<DefinedTrack>& tracks = context_.catalog.tracks;
  DefinedTrack added{tracks[track_].info, tracks[track_].part, tracks[track_].first_lane,
                     static_cast<std::uint32_t>(lanes_.size())};
  added.info.identity.reset();
  tracks.push_back(std::move(added));
  lanes_.push_back(std::make_unique<Lane>(Lane{{context_, static_cast<std::uint32_t>(tracks.size() - 1)}}));
  if (lanes_.size() <= most_room_.size() / 2) return;
  most_room_.assign(2 * std::bit_ceil(lanes_.size()), -kTimeLimit);
  for (std::size_t lane = 1; lane < lanes_.size(); ++lane) update_room(lane);
}

void Lanes::update_room(std::size_t lane) {
  std::size_t node = most_room_.size() / 2 + lane;
  // A lane that is busy with GPU work takes nothing more.
  const Lane& own = *lanes_[lane];
  most_room_[node] = !own.ends.empty() && own.gpu_busy_until >= own.room() ? -kTimeLimit : own.room();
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
