#include "harness/launch/capture.hpp"

#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/output_pipe.hpp"
#include "harness/supervise/last_output.hpp"

namespace muster {

void Captured::add_output(std::string_view bytes) {
  constexpr std::size_t most_output = 1 << 16;  // a sanitizer's report is long
  output += bytes;
  printed_list.feed(bytes);
  if (output.size() > most_output) output.erase(0, output.size() - most_output);
}

std::string Captured::describe(Seconds limit) const {
  const std::string how =
      exit ? describe_exit(*exit) : "gave no answer in " + decimal(limit.count()) + " s";
  std::optional<Note> words = sanitizer_report(output);
  if (!words) words = last_printed(output);
  return words ? how + ". It " + words->text : how;
}

Captured capture(std::vector<std::string> command, Environment environment, Seconds limit) {
  Captured captured;
  EventLoop loop;
  OutputPipe output(loop, [&](std::string_view bytes) { captured.add_output(bytes); });
  OutputPipe channel(loop, [&](std::string_view bytes) {
    if (captured.channel.size() < protocol::largest_frame) captured.channel += bytes;
  });
  Child child({std::move(command), std::move(environment), output.take_write_end().get(),
               channel.take_write_end().get()});
  // The keeper holds both pipes, so they close when it ends.
  if (loop.run_until([&] { return !output.is_open() && !channel.is_open(); }, limit)) {
    captured.exit = child.wait_for(std::chrono::minutes(1));
  } else {
    child.kill();
    child.wait_for(std::chrono::seconds(2));
  }
  return captured;
}

}  // namespace muster
