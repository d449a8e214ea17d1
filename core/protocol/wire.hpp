#pragma once

// The messages between runner and rank. A frame is a 32-bit length and that many bytes; numbers are
// little-endian. A rank's first frame is its greeting, and the rest are events.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/model/event.hpp"
#include "core/model/listing.hpp"

namespace muster::protocol {

/// It leads the greeting and the listing in every version. A runner serves only its own.
inline constexpr std::uint32_t version = 4;

inline constexpr std::size_t largest_frame = std::size_t{1} << 30;

/// In a rank: "socket:token:group". The rank removes it, so that its children do not take its
/// place.
inline constexpr const char* connect_variable = "MUSTER_CONNECT";
/// In a binary that is being listed: the descriptor to write the listing to. One that has muster's
/// library and exits without having listed its tests writes an empty frame there.
inline constexpr const char* list_variable = "MUSTER_LIST_FD";
/// What to tell the author of such a binary.
inline constexpr const char* main_advice =
    "main must call muster::init(&argc, argv) and return muster::run_all_tests(), not leave before "
    "it or call RUN_ALL_TESTS(). Without a main of your own, link muster::main and not gtest_main";
inline constexpr const char* seed_variable = "MUSTER_SEED";
/// The rank's place among those on its node, where that is not its rank.
inline constexpr const char* node_rank_variable = "MUSTER_RANK_ON_NODE";
/// Set under --hold: the rank lets a debugger attach although it is not its parent.
inline constexpr const char* attach_variable = "MUSTER_ALLOW_ATTACH";
/// For the preloaded library, in every process of a rank: "rank:world size", and for a plain
/// binary ":port" of its event stream.
inline constexpr const char* preload_variable = "MUSTER_PRELOAD";
/// As MUSTER_CONNECT, for that library in a program that does not connect by itself.
inline constexpr const char* preload_connect_variable = "MUSTER_PRELOAD_CONNECT";
/// The start of its file's name, which goes on with ".so", or under --shake with "_shake.so".
inline constexpr const char* preload_library = "libmuster_preload";
/// SIGRTMAX less this makes such a process send its stacks.
inline constexpr int stack_request_offset = 3;

class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Greeting {
  std::string token;
  std::int32_t group = 0;
  std::int32_t rank = 0;
  std::uint64_t incarnation = 0;  ///< rises each time that a wrapper starts this rank
  std::int32_t pid = 0;
};

/// Each returns a whole frame.
std::string encode(const Greeting& greeting);
std::string encode(const Listing& listing);
std::string encode(const Event& event);
std::string encode(const Order& order);

/// Each takes the body of a frame, and throws ProtocolError unless it is exactly one such message.
Greeting decode_greeting(std::string_view body);
Listing decode_listing(std::string_view body);
Event decode_event(std::string_view body);
Order decode_order(std::string_view body);

/// Cuts a stream of bytes into frames.
class FrameReader {
 public:
  void feed(std::string_view bytes);

  /// The next whole frame's body, valid until `feed`. Throws ProtocolError for one above `limit`.
  std::optional<std::string_view> next(std::size_t limit = largest_frame);

 private:
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace muster::protocol
