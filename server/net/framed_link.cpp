#include "server/net/framed_link.h"

#include <utility>
#include <vector>

namespace rankscope::net {
namespace {

/// The reserved field 2047 of a Reply, holding a newline's code.
constexpr std::string_view kLineEndField = "\xf8\x7f\n";

class FramedLink final : public Link, public std::enable_shared_from_this<FramedLink> {
 public:
  FramedLink(std::shared_ptr<Stream> stream, Framing framing)
      : stream_(std::move(stream)), framing_(framing) {}

  void read(std::size_t most_bytes, Receiver receive) override {
    auto read_body = [self = shared_from_this(), most_bytes,
                      receive = std::move(receive)](std::optional<LengthPrefix> prefix) {
      if (!prefix) return receive(Arrival::closed, {});
      const std::size_t length = prefixed_length(*prefix);
      if (length > most_bytes) return receive(Arrival::too_large, {});
      if (length == 0) return receive(Arrival::message, {});
      const auto body = std::make_shared<std::string>(length, '\0');
      read_exactly(self->stream_, *body,
                   [body, receive](bool ok) { receive(ok ? Arrival::message : Arrival::closed, *body); });
    };
    if (framing_.first_prefix) return read_body(std::exchange(framing_.first_prefix, std::nullopt));
    read_prefix(stream_, std::move(read_body));
  }

  void write(std::span<const std::string> messages, Completion done) override {
    prefixes_.resize(messages.size());
    std::vector<std::string_view> pieces;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const bool padded = framing_.end_lines && i + 1 == messages.size();
      prefixes_[i] = length_prefix(messages[i].size() + (padded ? kLineEndField.size() : 0));
      pieces.emplace_back(reinterpret_cast<const char*>(prefixes_[i].data()), prefixes_[i].size());
      pieces.emplace_back(messages[i]);
      if (padded) pieces.push_back(kLineEndField);
    }
    stream_->write(pieces, [self = shared_from_this(), done = std::move(done)](bool ok) { done(ok); });
  }

  void finish(Task done) override { stream_->finish(std::move(done)); }

 private:
  std::shared_ptr<Stream> stream_;
  Framing framing_;
  std::vector<LengthPrefix> prefixes_;  // Of the write under way.
};

}  // namespace

std::shared_ptr<Link> framed_link(std::shared_ptr<Stream> stream, Framing framing) {
  return std::make_shared<FramedLink>(std::move(stream), framing);
}

void read_prefix(const std::shared_ptr<Stream>& stream,
                 std::function<void(std::optional<LengthPrefix>)> done) {
  const auto prefix = std::make_shared<LengthPrefix>();
  read_exactly(
      stream, {reinterpret_cast<char*>(prefix->data()), prefix->size()},
      [prefix, done = std::move(done)](bool ok) { done(ok ? std::optional(*prefix) : std::nullopt); });
}

}  // namespace rankscope::net
