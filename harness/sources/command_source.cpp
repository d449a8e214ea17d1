#include "harness/sources/command_source.hpp"

namespace muster {

void CommandSource::begin() {
  for (int rank = 0; rank < world_size(); ++rank) {
    add(rank, {event::Registered{.order = {test_}}, event::Finished{{StepKind::start}},
               event::Finished{{StepKind::environment_set_up}},
               event::Finished{{StepKind::suite_set_up, test_.suite}}});
  }
}

void CommandSource::take(int rank, Process& process, Event event) {
  const auto* dying = std::get_if<event::Dying>(&event);
  if (dying != nullptr && !process.is_command) return remark_on_crash(rank, process, *dying);
  add(rank, {std::move(event)});
}

void CommandSource::exited(int rank, event::Exited exit) {
  drain(rank);
  if (exit.signal != 0) return add(rank, {exit});
  if (exit.code != 0)
    add(rank, {event::Failed{{.text = event::exit_failure + std::to_string(exit.code)}, true}});
  add(rank, {event::Finished{{StepKind::test, test_.tests.front()}},
             event::Finished{{StepKind::suite_tear_down, test_.suite}},
             event::Finished{{StepKind::environment_tear_down}}, exit});
}

}  // namespace muster
