#include "harness/sources/preloaded_source.hpp"

#include <algorithm>
#include <csignal>

#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/preload.hpp"

namespace muster {
namespace {

/// As a shell or a wrapper does, whose stack says nothing.
bool waits_for_a_child(const std::string& stacks) {
  const std::string innermost = stacks.substr(0, stacks.find_first_of(" \n"));
  return innermost.ends_with("wait4") || innermost.ends_with("waitpid") ||
         innermost.ends_with("waitid") || innermost.ends_with("sigsuspend");
}

}  // namespace

PreloadedSource::PreloadedSource(const SourceSetup& setup)
    : UnpacedSource(setup.rank_count, setup.sink),
      listener_(setup.listener),
      group_(listener_.new_group()),
      first_rank_(setup.first_rank),
      preload_(setup.program.preload),
      address_(listener_.expect(
          group_,
          [this](const auto& greeting, auto channel) { attach(greeting, std::move(channel)); })),
      ranks_(setup.rank_count) {}

void PreloadedSource::prepare(int /*rank*/, Launch& launch) {
  if (!preload_) return;
  add_preloaded_library(launch.environment);
  launch.environment[protocol::preload_connect_variable] = address_;
}

void PreloadedSource::attach(const protocol::Greeting& greeting, std::unique_ptr<Channel> channel) {
  const int rank = greeting.rank < first_rank_ ? -1 : greeting.rank - first_rank_;
  if (rank < 0 || rank >= world_size()) return;
  Rank& self = ranks_[rank];
  self.processes.push_back({std::move(channel), greeting.pid, process_status(greeting.pid, "Name"),
                            process_status(greeting.pid, "PPid") == std::to_string(self.keeper)});
  Process& process = self.processes.back();
  process.channel->when_readable([this, rank, &process] { receive(rank, process); });
  receive(rank, process);  // events may have come with the greeting
}

bool PreloadedSource::receive(int rank, Process& process) {
  Channel::Got got = process.channel->read();
  try {
    while (const auto body = process.channel->next()) {
      Event event = protocol::decode_event(*body);
      if (auto* stacks = std::get_if<event::Stacks>(&event)) {
        take_stacks(rank, process.pid, std::move(stacks->text));
      } else {
        take(rank, process, std::move(event));
      }
    }
  } catch (const protocol::ProtocolError& error) {
    got = Channel::Got::end;
    add(rank, {event::Remarked{
                  {.text = std::string("wrote garbage to the runner's socket: ") + error.what()}}});
  }
  if (got == Channel::Got::end) remove(rank, process);
  return got == Channel::Got::bytes;
}

void PreloadedSource::remove(int rank, const Process& process) {
  closed(rank, process);
  ranks_[rank].processes.remove_if([&](const Process& other) { return &other == &process; });
}

void PreloadedSource::drain(int rank) {
  listener_.catch_up();
  std::list<Process>& processes = ranks_.at(rank).processes;
  while (!processes.empty()) {
    const std::size_t open = processes.size();
    if (!receive(rank, processes.front()) && processes.size() == open)
      remove(rank, processes.front());
  }
}

void PreloadedSource::remark_on_crash(int rank, const Process& process, const event::Dying& dying) {
  if (dying.stack.empty()) return;
  add(rank, {event::Remarked{{.text = "had its process " + process.name + " killed by " +
                                      signal_name(dying.signal) + ", in:\n" + dying.stack}}});
}

void PreloadedSource::ask_for_stacks(int rank) {
  constexpr std::size_t most_asked = 8;
  Rank& self = ranks_.at(rank);
  bool any_stopped = false;
  std::vector<Descendant> processes = descendants_of({self.keeper});
  const auto runs_the_tests = [&](const Descendant& one) { return one.pid == pid(rank); };
  if (const auto own = std::find_if(processes.begin(), processes.end(), runs_the_tests);
      own != processes.end())
    processes = {*own};
  for (const Descendant& one : processes) {
    any_stopped = any_stopped || one.is_stopped;
    if (one.is_stopped || self.asked.size() == most_asked || !has_preloaded_library(one.pid))
      continue;
    self.asked[one.pid] = {one.name, one.has_children};
    ::kill(one.pid, SIGRTMAX - protocol::stack_request_offset);
  }
  if (!self.asked.empty()) return;
  tell_now(
      rank,
      event::Stacks{
          any_stopped ? "(it is stopped, by a signal such as SIGSTOP or by a debugger)"
                      : "(its stacks are unknown, since muster's library is not preloaded in it)"});
}

void PreloadedSource::take_stacks(int rank, int pid, std::string text) {
  Rank& self = ranks_[rank];
  // In a PID namespace, a process has another number for itself.
  const auto is_open = [](const auto& entry) { return !entry.second.stacks; };
  auto answer = self.asked.find(pid);
  if (answer == self.asked.end())
    answer = std::find_if(self.asked.begin(), self.asked.end(), is_open);
  if (answer == self.asked.end()) return;
  if (!self.first_answer && !waits_for_a_child(text))
    self.first_answer = std::chrono::steady_clock::now();
  answer->second.stacks = std::move(text);
  if (std::none_of(self.asked.begin(), self.asked.end(), is_open)) give_stacks(rank);
}

void PreloadedSource::on_time() {
  // One process that blocks the signal must not cost the stacks of the others.
  constexpr std::chrono::milliseconds patience(1500);
  for (int rank = 0; rank < world_size(); ++rank) {
    const auto& first = ranks_[rank].first_answer;
    if (first && std::chrono::steady_clock::now() - *first > patience) give_stacks(rank);
  }
}

void PreloadedSource::give_stacks(int rank) {
  std::map<int, Answer> answers = std::exchange(ranks_[rank].asked, {});
  ranks_[rank].first_answer.reset();
  const auto only_waits = [](const auto& entry) {
    return entry.second.has_children && waits_for_a_child(entry.second.stacks.value_or(""));
  };
  const auto tells_more = [&](const auto& entry) {
    return entry.second.stacks && !only_waits(entry);
  };
  if (std::any_of(answers.begin(), answers.end(), tells_more)) std::erase_if(answers, only_waits);
  std::vector<std::string> parts;
  parts.reserve(answers.size());
  for (const auto& [pid, answer] : answers) {
    parts.push_back((answers.size() > 1 ? "process " + answer.name + ":\n" : "") +
                    answer.stacks.value_or("(it did not answer)"));
  }
  tell_now(rank, event::Stacks{join(parts, "\n")});
}

}  // namespace muster
