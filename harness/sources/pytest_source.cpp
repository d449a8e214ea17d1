#include "harness/sources/pytest_source.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

#include "core/text/phrases.hpp"
#include "core/trace/variables.hpp"
#include "harness/launch/own_libraries.hpp"

namespace muster {
namespace {

/// `File "PATH", line N in NAME` as "NAME  PATH:N". Empty for a frame that is not the test's.
std::string frame_in(std::string_view line) {
  constexpr std::string_view opening = "  File \"";
  constexpr std::string_view middle = "\", line ";
  const std::size_t path_end = line.rfind(middle);
  const std::size_t name = line.rfind(" in ");
  if (!line.starts_with(opening) || path_end >= name || name == std::string_view::npos) return {};
  std::string path(line.substr(opening.size(), path_end - opening.size()));
  for (const char* part : {"/_pytest/", "/pluggy/", "/unittest/case.py", "/unittest/async_case.py",
                           "/python/muster/_", "/run_pytest.py"}) {
    if (path.find(part) != std::string::npos) return {};
  }
  std::error_code ignored;
  const std::string here = std::filesystem::current_path(ignored) / "";
  if (path.starts_with(here)) path.erase(0, here.size());
  const std::size_t number = path_end + middle.size();
  return std::string(line.substr(name + 4)) + "  " + path + ":" +
         std::string(line.substr(number, name - number));
}

/// Of native stacks, the first one's frames inside the interpreter's last call.
std::string called_by_python(const std::string& stacks) {
  std::string called;
  for (const std::string& line : split(stacks, '\n')) {
    const std::string_view frame = trim(line);
    const auto begins = [&](const char* start) { return frame.starts_with(start); };
    constexpr std::array interpreters = {"Py", "_Py", "cfunction_", "method_vectorcall"};
    if (std::any_of(interpreters.begin(), interpreters.end(), begins)) break;
    called += "\n" + line;
  }
  return called.empty() ? "" : "\nwhich called:" + called;
}

SourceSetup with_sink(SourceSetup setup, Source::Sink sink) {
  setup.sink = std::move(sink);
  return setup;
}

}  // namespace

std::string python_stack_in(std::string_view dump, bool crashed) {
  std::vector<std::string> frames;
  bool is_current = false;
  // The main thread comes last.
  for (const std::string& line : split(dump, '\n')) {
    if (line.starts_with("Thread ") || line.starts_with("Current thread ")) {
      if (crashed && is_current) break;
      is_current = line.starts_with("Current");
      frames.clear();
    } else if (std::string frame = frame_in(line); !frame.empty()) {
      frames.push_back(std::move(frame));
    }
  }
  return join(frames, "\n");
}

PytestSource::PytestSource(const SourceSetup& setup)
    : sink_(setup.sink),
      ranks_(setup.rank_count),
      linked_(with_sink(setup, [this](int rank, Event event) { take(rank, std::move(event)); })) {}

void PytestSource::prepare(int rank, Launch& launch) {
  launch.environment["MUSTER_PYTHON_STACKS"] = ranks_.at(rank).dump.path();
  if (const auto tracer = own_library(tracer_library); std::filesystem::exists(tracer))
    launch.environment.try_emplace(tracing::tracer_variable, tracer);
  linked_.prepare(rank, launch);
}

void PytestSource::ask_for_stacks(int rank) {
  ranks_.at(rank).asked = std::chrono::steady_clock::now();
  linked_.ask_for_stacks(rank);
}

void PytestSource::on_time() {
  constexpr Seconds signal_after{1.2};
  constexpr Seconds read_after{1.6};
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    Rank& self = ranks_[rank];
    if (!self.asked || !linked_.pid(rank)) continue;
    const Seconds silence = std::chrono::steady_clock::now() - *self.asked;
    if (silence > signal_after && !self.python_part && !std::exchange(self.signalled, true)) {
      ::kill(*linked_.pid(rank), SIGRTMAX - 4);
    } else if (silence > read_after) {
      take(rank,
           self.python_part.value_or(event::Stacks{python_stack_in(self.dump.content(), false)}));
    }
  }
}

void PytestSource::take(int rank, Event event) {
  Rank& self = ranks_[rank];
  auto* const dying = std::get_if<event::Dying>(&event);
  const bool is_gone = std::holds_alternative<event::Disconnected>(event);
  if (is_gone) self.asked.reset();
  if (auto* stacks = std::get_if<event::Stacks>(&event)) {
    // The signal may have ended the wait, so only the dump shows where the rank was.
    if (const std::string dumped = python_stack_in(self.dump.content(), false);
        self.signalled && !dumped.empty()) {
      stacks->waits_for_a_peer &= stacks->text.starts_with(dumped.substr(0, dumped.find('\n')));
      stacks->text = dumped;
    }
    // The plugin sends Python's stacks and a null byte, and then the same with the native ones.
    if (stacks->text.ends_with('\0')) {
      stacks->text.pop_back();
      self.python_part = std::move(*stacks);
      return;
    }
    self.asked.reset();
    if (const std::size_t end = stacks->text.find('\0'); end != std::string::npos)
      stacks->text = stacks->text.substr(0, end) + called_by_python(stacks->text.substr(end + 1));
  }
  if (dying != nullptr || (is_gone && !self.gave_dying_stack)) {
    const std::string stack = python_stack_in(self.dump.content(), true);
    self.gave_dying_stack = true;
    if (dying != nullptr && !stack.empty()) {
      dying->stack = stack + called_by_python(dying->stack);
    } else if (!stack.empty()) {
      sink_(rank, event::Dying{.stack = stack});
    }
  }
  sink_(rank, std::move(event));
}

}  // namespace muster
