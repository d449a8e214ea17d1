#include "core/protocol/wire.hpp"

#include "core/protocol/codec.hpp"

namespace muster::protocol {
namespace {

template <class T>
T decode_versioned(std::string_view body) {
  Reader reader(body);
  if (const auto theirs = reader.get<std::uint32_t>(); theirs != version) {
    throw ProtocolError("it speaks protocol " + std::to_string(theirs) + " and this runner " +
                        std::to_string(version) + ". Relink it with this version of muster");
  }
  return reader.get_last<T>();
}

}  // namespace

std::string encode(const Greeting& greeting) { return frame_of(version, greeting); }
std::string encode(const Listing& listing) { return frame_of(version, listing); }
std::string encode(const Event& event) { return frame_of(event); }
std::string encode(const Order& order) { return frame_of(order); }

Greeting decode_greeting(std::string_view body) { return decode_versioned<Greeting>(body); }
Listing decode_listing(std::string_view body) { return decode_versioned<Listing>(body); }
Order decode_order(std::string_view body) { return Reader(body).get_last<Order>(); }

Event decode_event(std::string_view body) {
  auto event = Reader(body).get_last<Event>();
  if (std::holds_alternative<event::Disconnected>(event) ||
      std::holds_alternative<event::Exited>(event)) {
    throw ProtocolError("a rank cannot report its own end");
  }
  return event;
}

void FrameReader::feed(std::string_view bytes) {
  // A copy of the rest, so that the room for one large frame is not kept for good.
  if (consumed_ > 0) buffer_.substr(std::exchange(consumed_, 0)).swap(buffer_);
  buffer_ += bytes;
}

std::optional<std::string_view> FrameReader::next(std::size_t limit) {
  const std::string_view rest = std::string_view(buffer_).substr(consumed_);
  if (rest.size() < sizeof(Length)) return std::nullopt;
  const std::size_t size = Reader(rest).get<Length>();
  if (size > limit) throw ProtocolError("a message is too large");
  if (rest.size() - sizeof(Length) < size) return std::nullopt;
  consumed_ += sizeof(Length) + size;
  return rest.substr(sizeof(Length), size);
}

}  // namespace muster::protocol
