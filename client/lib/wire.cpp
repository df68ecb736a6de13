#include "client/lib/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/stdio_marker.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {

void Wire::send(std::string_view envelope) {
  const LengthPrefix prefix = length_prefix(envelope.size());
  unsent_.append(prefix.begin(), prefix.end()).append(envelope);
  write_some();
}

std::optional<std::string_view> Wire::receive(Deadline deadline, int wake) {
  throw_if_broken();
  throw_if_interrupted();
  while (true) {
    LengthPrefix prefix{};
    if (end_ - begin_ >= prefix.size()) std::memcpy(prefix.data(), &received_[begin_], prefix.size());
    const std::size_t length = prefixed_length(prefix);
    if (length > most_bytes_) {
      if (kStdioMarker.starts_with(std::string_view(received_).substr(begin_, prefix.size())))
        break_off(separate_servers());
      break_off(
          {ErrorCode::limit,
           fmt::format("the other side announced a message of {} bytes, above the limit of {}; check that it "
                       "is a rankscope server",
                       length, most_bytes_)});
    }
    if (end_ - begin_ >= prefix.size() + length) {
      begin_ += prefix.size() + length;
      return std::string_view(received_).substr(begin_ - length, length);
    }
    write_some();
    if (read_some(prefix.size() + length)) continue;
    const int writable = unsent_.empty() ? -1 : stream_.write_descriptor();
    if (!wait_for_any({{stream_.read_descriptor(), POLLIN, 0}, {writable, POLLOUT, 0}, {wake, POLLIN, 0}},
                      deadline)) {
      return std::nullopt;
    }
    if (wake >= 0 && wait_for_any({{wake, POLLIN, 0}}, Clock::now())) return std::nullopt;
  }
}

void Wire::throw_if_broken() const {
  if (failure_) throw Error(*failure_);
}

void Wire::write_some() {
  while (!unsent_.empty() && !failure_) {
    const auto count = stream_.write(unsent_);
    if (count == 0U) return;
    // If the peer has gone, reading will tell, after whatever it said last.
    unsent_.erase(0, count.value_or(unsent_.size()));
  }
}

bool Wire::read_some(std::size_t wanted) {
  // Little is read beyond the envelope, so little has to be moved, and the same warm memory is used again.
  constexpr std::size_t kReadAhead = 16 << 10;
  if (begin_ > 0) {
    std::memmove(received_.data(), received_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  const std::size_t room = wanted + kReadAhead;
  if (received_.size() < room) received_.resize(room);
  const auto count = stream_.read({&received_[end_], room - end_});
  if (!count) {
    throw_if_interrupted();  // Ctrl-C also ends ssh, which is no failure.
    break_off(stream_.why_closed());
  }
  end_ += *count;
  return *count > 0;
}

void Wire::break_off(const Error& error) {
  failure_ = error;
  throw Error(error);
}

Envelope open_envelope(std::string_view reply) {
  using Format = google::protobuf::internal::WireFormatLite;
  constexpr std::uint32_t kIdTag = 1 << 3;
  constexpr std::uint32_t kLastTag = 2 << 3;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(reply.data()),
                                               static_cast<int>(reply.size()));
  Envelope envelope;
  bool sound = true;
  for (std::uint32_t tag = input.ReadTag(); sound && tag != 0; tag = input.ReadTag()) {
    std::uint64_t number = 0;
    if (tag == kIdTag) {
      sound = input.ReadVarint64(&envelope.id);
    } else if (tag == kLastTag) {
      sound = input.ReadVarint64(&number);
      envelope.last = number != 0;
    } else if (Format::GetTagWireType(tag) == Format::WIRETYPE_LENGTH_DELIMITED) {
      sound = input.ReadVarint64(&number);
      envelope.body_field = Format::GetTagFieldNumber(tag);
      envelope.body = reply.substr(input.CurrentPosition(), number);
      sound = sound && envelope.body.size() == number && input.Skip(static_cast<int>(number));
    } else {
      sound = Format::SkipField(&input, tag);
    }
  }
  if (!sound || !input.ConsumedEntireMessage()) fail_protocol("a reply cannot be parsed");
  return envelope;
}

void throw_if_failure(const Envelope& reply) {
  if (reply.body_field != pb::Reply::kFailureFieldNumber) return;
  pb::Failure failure;
  if (!failure.ParseFromString(std::string(reply.body))) fail_protocol("a failure cannot be parsed");
  const bool known = pb::Failure::Code_IsValid(failure.code());
  throw Error(known ? static_cast<ErrorCode>(failure.code()) : ErrorCode::internal, failure.message());
}

Error separate_servers() {
  return {ErrorCode::unavailable,
          "the launcher started several separate servers instead of one MPI job, so it probably belongs to "
          "another MPI; "
          "use the launcher of the MPI that rankscope was built with"};
}

void fail_protocol(std::string_view fault) {
  fail(ErrorCode::corrupt, "the server's answer is malformed ({}); check that it is a rankscope server",
       fault);
}

}  // namespace rankscope::client
