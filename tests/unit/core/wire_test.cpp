#include "core/protocol/wire.hpp"

#include <gmock/gmock.h>

namespace muster::protocol {
namespace {

using namespace std::string_literals;

std::string body_of(const std::string& frame) { return frame.substr(4); }

TEST(Wire, AnEventSurvivesInAnyPieces) {
  const std::string frame = encode(Event(event::Failed{{"a.cpp", 7, "any\0\xff bytes"s}, true}));
  FrameReader reader;
  std::vector<Event> events;
  for (const char byte : frame + frame) {
    reader.feed({&byte, 1});
    while (const auto body = reader.next()) events.push_back(decode_event(*body));
  }
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(std::get<event::Failed>(events[1]).note, (Note{"a.cpp", 7, "any\0\xff bytes"s}));
  EXPECT_TRUE(std::get<event::Failed>(events[1]).fatal);
}

// Binaries keep the version that they were linked with, so other bytes need a new version.
TEST(Wire, VersionFourIsFixed) {
  EXPECT_EQ(encode(Greeting{"t", 2, 3, 4, 5}),
            "\x1d\0\0\0\4\0\0\0\1\0\0\0t\2\0\0\0\3\0\0\0\4\0\0\0\0\0\0\0\5\0\0\0"s);
  EXPECT_EQ(body_of(encode(Event(event::Finished{{StepKind::test, "T"}, true, {}}))),
            "\7\3\1\0\0\0T\1\0\0\0\0"s);
  EXPECT_EQ(body_of(encode(Order(order::Cancel{"x"}))), "\3\1\0\0\0x"s);
}

TEST(Wire, AnythingButOneWholeMessageIsRefused) {
  const std::string body =
      body_of(encode(Event(event::NcclCalls{1, 0, 2, {{NcclOperation::send, 9}}})));
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_THROW(decode_event(body.substr(0, size)), ProtocolError) << size;
  }
  EXPECT_THROW(decode_event(body + "x"), ProtocolError);
  EXPECT_THROW(decode_event("\xf0"), ProtocolError);
  EXPECT_THROW(decode_event("\0\xff\xff\xff\xff"s), ProtocolError);
  EXPECT_THROW(decode_event(body_of(encode(Event(event::Exited{})))), ProtocolError);
  FrameReader reader;
  reader.feed("\xff\xff\xff\xff");
  EXPECT_THROW(reader.next(), ProtocolError);
}

TEST(Wire, AnotherVersionIsNamed) {
  std::string body = body_of(encode(Listing{}));
  body[0] = 9;
  EXPECT_THAT([&] { decode_listing(body); },
              testing::ThrowsMessage<ProtocolError>(testing::HasSubstr("protocol 9")));
}

}  // namespace
}  // namespace muster::protocol
