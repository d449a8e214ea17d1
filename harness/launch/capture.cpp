#include "harness/launch/capture.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/supervise/last_output.hpp"

namespace muster {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      throw MachineError("cannot make a pipe: " + last_error());
    from = Descriptor(ends[0]);
    into = Descriptor(ends[1]);
  }

  /// Keeps the last `most` bytes, and closes at the end of the stream.
  void read(std::string& text, std::size_t most) {
    std::array<char, 1 << 16> chunk;
    const ssize_t got = ::read(from.get(), chunk.data(), chunk.size());
    if (got > 0) text.append(chunk.data(), got);
    if (text.size() > most) text.erase(0, text.size() - most);
    if (got == 0 || (got < 0 && errno != EINTR)) from = Descriptor();
  }

  Descriptor from;
  Descriptor into;
};

}  // namespace

void Captured::add_output(std::string_view bytes) {
  constexpr std::size_t most_output = 1 << 16;
  output += bytes;
  output.erase(0, std::max(output.size(), most_output) - most_output);
}

std::string Captured::describe(Seconds limit) const {
  const std::string how = !exit               ? "gave no answer in " + decimal(limit.count()) + " s"
                          : exit->signal != 0 ? "was killed by " + signal_name(exit->signal)
                                              : "exited with code " + std::to_string(exit->code);
  std::optional<Note> words = sanitizer_report(output);
  if (!words) words = last_printed(output);
  return words ? how + ". It " + words->text : how;
}

Captured capture(std::vector<std::string> command, Environment environment, Seconds limit) {
  constexpr std::size_t most_output = 1 << 16;  // a sanitizer's report is long
  constexpr std::chrono::seconds time_to_die(2);
  Pipe output;
  Pipe channel;
  Child child({std::move(command), std::move(environment), output.into.get(), channel.into.get()});
  output.into = Descriptor();
  channel.into = Descriptor();

  Captured captured;
  const auto began = std::chrono::steady_clock::now();
  // The keeper holds both pipes, so they close when it ends.
  while (output.from || channel.from) {
    if (limit > Seconds::zero() && std::chrono::steady_clock::now() - began > limit) {
      child.kill();
      child.wait_for(time_to_die);
      return captured;
    }
    std::array<pollfd, 2> pipes = {
        {{output.from.get(), POLLIN, 0}, {channel.from.get(), POLLIN, 0}}};
    ::poll(pipes.data(), pipes.size(), 100);
    if (pipes[0].revents != 0) output.read(captured.output, most_output);
    if (pipes[1].revents != 0) channel.read(captured.channel, protocol::largest_frame);
  }
  captured.exit = child.wait_for(std::chrono::minutes(1));
  return captured;
}

}  // namespace muster
