#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/model/error.hpp"
#include "core/protocol/wire.hpp"
#include "tests/fuzz/targets.hpp"

namespace muster::fuzz {
namespace {

using namespace muster::protocol;

constexpr std::size_t length_bytes = 4;

struct Frames {
  std::vector<std::string> bodies;
  bool refused = false;
  bool operator==(const Frames&) const = default;
};

Frames frames_in(std::string_view bytes, std::size_t piece) {
  Frames frames;
  FrameReader reader;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      reader.feed(bytes.substr(at, piece));
      while (const auto body = reader.next()) frames.bodies.emplace_back(*body);
    }
  } catch (const ProtocolError&) {
    frames.refused = true;
  }
  return frames;
}

template <class Message>
std::optional<Message> decoded(Message (*decode)(std::string_view), std::string_view body) {
  try {
    return decode(body);
  } catch (const ProtocolError&) {
    return std::nullopt;
  }
}

/// The runner's next step with a listing.
void check_needs(const Listing& listing) {
  std::vector<Needs> all;
  try {
    all = resolve_needs(listing, {});
  } catch (const UsageError&) {
    require(!listing.declarations.empty(), "only a declaration gets a listing refused");
    return;
  }
  require(all.size() == listing.tests.size(), "every test has its needs");
  for (const Needs& needs : all) require(needs.smallest_world() > 0, "a test needs a rank");
}

template <class Message>
bool is_a(Message (*decode)(std::string_view), const std::string& body) {
  const std::optional<Message> message = decoded(decode, body);
  if (!message) return false;
  const std::string again = encode(*message).substr(length_bytes);
  // Any byte but 0 is read as true, and true is written as 1.
  require(std::equal(body.begin(), body.end(), again.begin(), again.end(),
                     [](char read, char written) {
                       return read == written || (read != 0 && written == 1);
                     }),
          "a message is written as it was read");
  require(encode(decode(again)).substr(length_bytes) == again, "what is written is read back");
  require(!decoded(decode, body.substr(0, body.size() - 1)), "a cut message is refused");
  require(!decoded(decode, body + '\0'), "a message with bytes left over is refused");
  if constexpr (std::is_same_v<Message, Listing>) check_needs(*message);
  return true;
}

}  // namespace

bool protocol(std::string_view bytes) {
  const Frames frames = frames_in(bytes, std::max<std::size_t>(bytes.size(), 1));
  require(frames == frames_in(bytes, 1 + bytes.size() % 7), "frames do not depend on the pieces");
  std::size_t understood = 0;
  for (const std::string& body : frames.bodies) {
    const std::array kinds = {is_a(decode_greeting, body), is_a(decode_listing, body),
                              is_a(decode_event, body), is_a(decode_order, body)};
    if (std::count(kinds.begin(), kinds.end(), true) > 0) understood += length_bytes + body.size();
  }
  return understood == bytes.size();
}

}  // namespace muster::fuzz
