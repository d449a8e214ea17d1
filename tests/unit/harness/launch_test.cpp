#include <fcntl.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/child.hpp"
#include "harness/launch/logs.hpp"
#include "harness/launch/shell_words.hpp"
#include "harness/launch/sockets.hpp"
#include "harness/sources/rank_listener.hpp"
#include "tests/support/process.hpp"

namespace muster {
namespace {

using namespace testing;

TEST(RankLogs, HoldBackNothingButGoogleTestsProgress) {
  const testing_support::Scratch scratch;
  const auto written = [&] { return testing_support::contents(scratch.path() / "rank-0.log"); };
  LogFolder folder(scratch.path());
  std::string all = "heading\n";
  {
    RankLog log(folder, 0, "heading", {});
    for (const std::string own : {"words", "[ RUN      ] A.b\nwords\n", "[  FAILED  ] A.b\n"}) {
      log.append("[       OK ] A.a (0 ms)\n");
      EXPECT_EQ(written(), all);
      log.append(own);
      EXPECT_EQ(written(), all += "[       OK ] A.a (0 ms)\n" + own);
    }
    log.append("[ RUN      ] A.c\n");
    log.flush();
    EXPECT_EQ(written(), all += "[ RUN      ] A.c\n");
    log.append("[       OK ] A.c (0 ms)\n");
  }
  EXPECT_EQ(written(), all + "[       OK ] A.c (0 ms)\n");
}

TEST(ShellWords, AreSeparatedByBlanksOutsideQuotes) {
  EXPECT_THAT(read_words(" a\tb\r\n'c d' \"e f\" g\\ h "),
              ElementsAre("a", "b", "c d", "e f", "g h"));
  EXPECT_THAT(read_words("a'b'\"c\"d '' \"\""), ElementsAre("abcd", "", ""));
  EXPECT_THAT(read_words(" \n"), IsEmpty());
}

TEST(ShellWords, TakeBackslashesAsAShellDoes) {
  EXPECT_THAT(read_words(R"('a\' '\\')"), ElementsAre(R"(a\)", R"(\\)"));
  EXPECT_THAT(read_words(R"("\"\\\$\`" "\n")"), ElementsAre(R"("\$`)", R"(\n)"));
  EXPECT_THAT(read_words(R"(\' \n a\)"), ElementsAre("'", "n", R"(a\)"));
}

TEST(ShellWords, KeepPlaceholdersAndOperatorsAsText) {
  EXPECT_THAT(read_words("-o {output}/{rank} $HOME * a;b | #c ~ größe"),
              ElementsAre("-o", "{output}/{rank}", "$HOME", "*", "a;b", "|", "#c", "~", "größe"));
}

TEST(ShellWords, UndoShellJoin) {
  std::vector<std::string> words = {""};
  for (int byte = 1; byte < 256; ++byte) words.emplace_back(2, static_cast<char>(byte));
  EXPECT_EQ(read_words(shell_join(words)), words);
}

TEST(ShellWords, RefuseAnUnclosedQuote) {
  for (const std::string text : {"'a", "a \"b", "'a' b'", R"("a\")"}) {
    EXPECT_THAT([&] { read_words(text); },
                ThrowsMessage<UsageError>("expected each quote to be closed, not '" + text + "'"));
  }
}

/// Runs in a scratch folder, and restores PATH afterwards.
class ProgramSearch : public Test {
 protected:
  ProgramSearch() { std::filesystem::current_path(scratch_.path()); }
  ~ProgramSearch() override {
    std::filesystem::current_path(directory_);
    ::setenv("PATH", path_.c_str(), 1);
  }

  static void make_file(const std::filesystem::path& file, bool executable) {
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << "#!/bin/sh\n";
    std::filesystem::permissions(file, std::filesystem::perms(executable ? 0755 : 0644));
  }

  static std::optional<std::string> find_on(const char* path, const std::string& word) {
    ::setenv("PATH", path, 1);
    return find_program(word);
  }

 private:
  testing_support::Scratch scratch_;
  std::filesystem::path directory_ = std::filesystem::current_path();
  std::string path_ = variable("PATH").value_or("");
};

TEST_F(ProgramSearch, TakesTheFirstExecutableFile) {
  make_file("folder/tool/inside", true);
  make_file("data/tool", false);
  make_file("first/tool", true);
  make_file("second/tool", true);
  EXPECT_EQ(find_on("missing:folder:data:first:second", "tool"), "first/tool");
  EXPECT_EQ(find_on("missing:folder:data", "tool"), std::nullopt);
  EXPECT_EQ(find_on("first", ""), std::nullopt);
}

TEST_F(ProgramSearch, LooksInTheWorkingDirectoryOnlyForAnEmptyEntry) {
  make_file("./tool", true);
  EXPECT_EQ(find_on("a:b", "tool"), std::nullopt);
  for (const char* path : {":a", "a::b", "a:"}) EXPECT_EQ(find_on(path, "tool"), "./tool") << path;
}

TEST_F(ProgramSearch, DoesNotLookUpAWordWithASlash) {
  make_file("bin/sub/tool", true);
  make_file("bin/data", false);
  const std::string absolute = std::filesystem::absolute("bin/sub/tool");
  EXPECT_EQ(find_on("bin", "sub/tool"), std::nullopt);
  EXPECT_EQ(find_on("bin", "bin/data"), std::nullopt);
  EXPECT_EQ(find_on("bin", "bin/sub/tool"), "bin/sub/tool");
  EXPECT_EQ(find_on("bin", absolute), absolute);
}

TEST_F(ProgramSearch, FallsBackToTheSystemsFoldersWithoutPath) {
  ::unsetenv("PATH");
  EXPECT_THAT(find_program("sh"), Optional(AnyOf("/usr/bin/sh", "/bin/sh")));
}

class Loopback : public Test {
 protected:
  Descriptor connect(const std::vector<std::string>& addresses = {"127.0.0.1"}) {
    return connect_to_any(addresses, reserved.port, patience, failure);
  }

  static constexpr std::chrono::seconds patience{20};
  EventLoop loop;
  ReservedPort reserved = reserve_port("127.0.0.1");
  std::error_code failure;
};

TEST_F(Loopback, AReservedPortRefusesUntilItListens) {
  EXPECT_THAT(reserved.addresses, ElementsAre("127.0.0.1"));
  EXPECT_FALSE(connect());
  EXPECT_EQ(failure, std::errc::connection_refused);
  EXPECT_FALSE(connect({"none"}));
  EXPECT_EQ(failure, std::errc::network_unreachable);
}

TEST_F(Loopback, BothEndsOfAConnectionAreCloseOnExecAndSendAtOnce) {
  EXPECT_EQ(::fcntl(reserved.socket.get(), F_GETFD), FD_CLOEXEC);
  Descriptor accepted;
  const Acceptor acceptor(loop, std::move(reserved.socket), "tests",
                          [&](Descriptor socket) { accepted = std::move(socket); });
  const Descriptor connected = connect({"none", "127.0.0.2", "127.0.0.1"});
  ASSERT_FALSE(failure) << failure.message();
  ASSERT_TRUE(loop.run_until([&] { return static_cast<bool>(accepted); }, patience));
  for (const int socket : {connected.get(), accepted.get()}) {
    int no_delay = 0;
    socklen_t size = sizeof no_delay;
    ::getsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &no_delay, &size);
    EXPECT_NE(no_delay, 0);
    EXPECT_EQ(::fcntl(socket, F_GETFD), FD_CLOEXEC);
    EXPECT_EQ(peer_address(socket), "127.0.0.1");
  }
}

TEST_F(Loopback, TheListenerHandsOnOnlyAConnectionWithTheToken) {
  RankListener listener(loop);
  listener.open_to_network(std::move(reserved.socket));
  std::vector<int> ranks;
  listener.expect(
      1, [&](const protocol::Greeting& greeting, auto) { ranks.push_back(greeting.rank); });
  const Descriptor stranger = connect();
  const Descriptor rank = connect();
  write_all(stranger.get(), protocol::encode(protocol::Greeting{"wrong", 1, 0}));
  write_all(rank.get(), protocol::encode(protocol::Greeting{listener.token(), 1, 5}));
  EXPECT_TRUE(
      loop.run_until([&] { return !read_available(stranger.get()) && !ranks.empty(); }, patience));
  EXPECT_THAT(ranks, ElementsAre(5));
}

}  // namespace
}  // namespace muster
