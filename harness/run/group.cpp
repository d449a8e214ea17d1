#include "harness/run/group.hpp"

#include <termios.h>
#include <unistd.h>

#include <utility>

#include "core/model/error.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/sources/kinds.hpp"

namespace muster {
namespace {

bool names_scratch(const GroupLaunch& launch) {
  std::string all = join(launch.command, " ") + join(launch.wrapper, " ");
  for (const auto& [name, value] : launch.variables) all += value;
  return all.find("{scratch}") != std::string::npos;
}

}  // namespace

Group::Group(Context context, Assignment assignment, GroupLaunch launch,
             std::unique_ptr<RankProcesses> processes)
    : context_(std::move(context)),
      launcher_(assignment.launcher),
      supervisor_(std::move(assignment), context_.now()),
      processes_(std::move(processes)),
      source_(processes_->open_source(
          launch.program, [this](int rank, Event event) { take_event(rank, std::move(event)); },
          [this](int rank, Observation seen) { observe(rank, std::move(seen)); })),
      exited_(launch.world.world_size) {
  if (names_scratch(launch)) launch.world.scratch = scratch_.emplace(launch.world.output).path();
  processes_->complete_world(launch.world);
  const Environment inherited = processes_->base_environment();
  for (int rank = 0; rank < launch.world.world_size; ++rank) {
    RankLog::Show show;
    if (context_.settings.shown_ranks.contains(rank))
      show = [this, rank](std::string_view line) { context_.console.output(rank, line); };
    RankLog& log =
        logs_.emplace_back(context_.logs, rank,
                           launch.heading + (launcher_ ? ", this one" + on_host(rank) : ""), show);
    OutputSink output;
    if (context_.settings.debugged_rank != rank) {
      output = [this, rank, &log](std::string_view bytes) {
        log.append(bytes);
        observe(rank, seen::Printed{bytes});
      };
    }
    processes_->start(rank, launch_of(launch, inherited, rank), output);
  }
  source_.begin();
}

Launch Group::launch_of(const GroupLaunch& launch, const Environment& inherited, int rank) const {
  const Settings& settings = context_.settings;
  Launch own{.environment = rank_environment(inherited, launch.world, rank, launch.variables)};
  const auto add = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words)
      own.command.push_back(fill_placeholders(word, launch.world, rank));
  };
  if (settings.wrapped_ranks.contains(rank)) add(launch.wrapper);
  if (settings.debugged_rank == rank) {
    add(settings.debugger);
    context_.console.notice("rank " + std::to_string(rank) + " starts under " +
                            settings.debugger_advice);
  }
  // A test binary's path is literal: braces in it are not placeholders.
  const bool is_binary = traits_of(launch.program.kind).is_test_binary;
  if (is_binary) own.command.push_back(launch.command.at(0));
  add({launch.command.begin() + (is_binary ? 1 : 0), launch.command.end()});
  if (launch.program.preload) {
    own.environment[protocol::preload_variable] =
        std::to_string(rank) + ":" + std::to_string(launch.world.world_size);
  }
  if (settings.hold) own.environment[protocol::attach_variable] = "1";
  return own;
}

void Group::on_time() {
  constexpr std::chrono::seconds time_to_die(60);
  source_.on_time();
  if (std::exchange(saw_exit_, false)) resume();
  const Time now = context_.now();
  if (deadline().value_or(Time::max()) <= now) read_output();
  carry_out(supervisor_.on_time(now));
  if (!killed_at_ || over() || now - *killed_at_ < time_to_die) return;
  std::vector<int> undead;
  for (int rank = 0; rank < static_cast<int>(exited_.size()); ++rank) {
    if (!exited_[rank]) undead.push_back(rank);
  }
  throw MachineError(rank_list(undead) +
                     " survived SIGKILL for a minute; the GPU driver may be hung");
}

void Group::flush_logs() {
  for (RankLog& log : logs_) log.flush();
}

void Group::interrupt() {
  read_output();
  carry_out(supervisor_.interrupt(context_.now()));
}

void Group::resume() {
  if (std::exchange(holding_, false)) carry_out(supervisor_.resume(context_.now()));
}

void Group::take_event(int rank, Event event) {
  // These can end a step, whose result must take in what the rank printed before them.
  if (std::holds_alternative<event::Finished>(event) ||
      std::holds_alternative<event::Stacks>(event) || std::holds_alternative<event::Dying>(event) ||
      std::holds_alternative<event::Exited>(event)) {
    processes_->read_output(rank);
    logs_[rank].show_unfinished_line();
  }
  carry_out(supervisor_.on_event(rank, std::move(event), context_.now()));
}

void Group::observe(int rank, Observation observation) {
  if (std::holds_alternative<seen::Ended>(observation)) exited_[rank] = saw_exit_ = true;
  supervisor_.observations().add(rank, std::move(observation), context_.now());
}

void Group::read_output() {
  for (int rank = 0; rank < std::ssize(logs_); ++rank) {
    processes_->read_output(rank);
    logs_[rank].show_unfinished_line();
  }
}

void Group::set_suspended(bool is_suspended) {
  if (std::exchange(is_suspended_, is_suspended) != is_suspended) source_.suspend(is_suspended);
}

/// A source may answer a command with an event at once, whose commands must wait their turn.
void Group::carry_out(Commands commands) {
  for (Command& command : commands) pending_.push_back(std::move(command));
  if (std::exchange(executing_, true)) return;
  for (; !pending_.empty(); pending_.pop_front()) execute(std::move(pending_.front()));
  executing_ = false;
}

void Group::execute(Command command) {
  if (std::holds_alternative<command::Broadcast>(command) ||
      std::holds_alternative<command::AskForStacks>(command))
    set_suspended(false);
  std::visit(Overloaded{
                 [&](command::Broadcast& broadcast) { source_.broadcast(broadcast.order); },
                 [&](command::AskForStacks& ask) { source_.ask_for_stacks(ask.rank); },
                 [&](command::StepBegan& began) {
                   step_name_ = began.step.name();
                   context_.report(std::move(began));
                 },
                 [&](command::Hold& hold) { announce_hold(hold.ranks); },
                 [&](command::KillAll&) {
                   killed_at_ = context_.now();
                   processes_->kill();
                   source_.abandon();
                 },
                 [&](auto& news) { context_.report(std::move(news)); },
             },
             command);
}

void Group::announce_hold(const std::vector<int>& ranks) {
  holding_ = true;
  // Discard earlier input, so that an Enter typed before the hold does not end it.
  if (::tcgetpgrp(STDIN_FILENO) == ::getpgrp()) ::tcflush(STDIN_FILENO, TCIFLUSH);
  std::string text = step_name_ + " is stuck, and its ranks are held. Attach with:";
  for (const int rank : ranks) {
    const auto pid = processes_->pid(rank);
    text += "\n  rank " + std::to_string(rank) + on_host(rank) +
            (pid ? "  gdb -p " + std::to_string(*pid) : "  has not connected");
  }
  text += ::isatty(STDIN_FILENO) != 0 ? "\nPress Enter to go on, or Ctrl-C to end the run"
                                      : "\nKill one of them to go on";
  context_.console.notice(text);
}

}  // namespace muster
