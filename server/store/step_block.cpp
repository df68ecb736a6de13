#include "server/store/step_block.h"

namespace rankscope {
namespace {

constexpr std::array<std::uint64_t, 8> kTimeMasks = {0,          0xff,         0xffff,         0xffffff,
                                                     0xffffffff, 0xffffffffff, 0xffffffffffff, UINT64_MAX};
constexpr std::array<std::uint32_t, 4> kContextMasks = {0, 0xff, 0xffff, UINT32_MAX};

}  // namespace

[[gnu::noinline]] void StepEncoder::attach(std::uint64_t attributes) {
  attributes_.push_back({static_cast<std::uint8_t>((steps_ - 1) % kBlockSteps), attributes});
}

void StepEncoder::make_room(CheckedFileWriter& file, Time time) {
  if (steps_ % kBlockSteps == 0) begin_block(file, time);
  if (bytes_.size() - used_ < kLongestStep) bytes_.resize(2 * bytes_.size());
}

void StepEncoder::begin_block(CheckedFileWriter& file, Time time) {
  if (directory_.empty()) {
    bytes_.resize(64);
  } else {
    flush(file);
  }
  directory_.push_back({.first_time = time});
  std::memcpy(bytes_.data(), &last_context_, sizeof last_context_);
  used_ = sizeof last_context_;
  last_time_ = time;
}

void StepEncoder::flush(CheckedFileWriter& file) {
  const std::string_view attributes = bytes_of(attributes_);
  bytes_.resize(std::max(bytes_.size(), used_ + attributes.size()));
  std::ranges::copy(attributes, bytes_.data() + used_);
  StepBlockRecord& record = directory_.back();
  record.offset = file.append({bytes_.data(), used_ + attributes.size()}).offset;
  record.steps_size = static_cast<std::uint32_t>(used_);
  record.attribute_count = static_cast<std::uint32_t>(attributes_.size());
  attributes_.clear();
}

void StepEncoder::finish(CheckedFileWriter& file, TrackLayout& layout) {
  layout.steps = steps_;
  if (steps_ == 0) return;
  flush(file);
  layout.begin = directory_.front().first_time;
  layout.end = last_time_;
  layout.steps_file = file.number();
  layout.steps_offset = file.append(directory_).offset;
}

void decode_steps(std::string_view bytes, Time first_time, Time latest, StepBlock& block) {
  if (first_time > latest) inconsistent_store();
  const char* in = bytes.data();
  const char* end = in + bytes.size();
  std::memcpy(&block.previous, in, sizeof block.previous);
  in += sizeof block.previous;
  Time time = first_time;
  for (std::uint32_t i = 0, size = block.size; i < size; ++i) {
    if (in >= end) inconsistent_store();
    const auto control = static_cast<unsigned char>(*in);
    const unsigned time_code = control & 7;
    const unsigned context_code = control >> 3 & 3;
    std::uint64_t delta = 0;
    std::uint32_t high = 0;
    std::memcpy(&delta, in + 1, 8);
    std::memcpy(&high, in + 1 + time_size(time_code), 4);
    in += kStepSizes[control];
    time +=
        static_cast<Time>(std::min(delta & kTimeMasks[time_code], static_cast<std::uint64_t>(latest - time)));
    block.times[i] = time;
    block.contexts[i] = (high & kContextMasks[context_code]) << 3 | control >> 5;
  }
  block.times[block.size] = latest;
}

}  // namespace rankscope
