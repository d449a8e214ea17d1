#include "harness/run/group.hpp"

#include <termios.h>
#include <unistd.h>

#include <utility>

#include "core/model/error.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/supervise/last_output.hpp"

namespace muster {

Group::Group(Context context, Assignment assignment, GroupLaunch launch,
             std::unique_ptr<RankProcesses> processes)
    : context_(std::move(context)),
      kind_(launch.program.kind),
      supervisor_(std::move(assignment), context_.now()),
      processes_(std::move(processes)),
      source_(processes_->open_source(
          launch.program,
          [this](int rank, Event event) {
            carry_out(supervisor_.on_event(rank, std::move(event), context_.now()));
          },
          [this](int rank) {
            exited_[rank] = true;
            resume();
          })),
      exited_(launch.world.world_size) {
  processes_->complete_world(launch.world);
  const Environment inherited = processes_->base_environment();
  for (int rank = 0; rank < launch.world.world_size; ++rank) {
    const std::string host = processes_->host(rank);
    RankLog::Show show;
    if (context_.settings.shown_ranks.contains(rank))
      show = [this, rank](std::string_view line) { context_.console.output(rank, line); };
    RankLog& log = logs_.emplace_back(
        context_.logs, rank, launch.heading + (host.empty() ? "" : ", this one on " + host), show);
    OutputSink output;
    if (context_.settings.debugged_rank != rank)
      output = [&log](std::string_view bytes) { log.append(bytes); };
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
  if (settings.wrapped_ranks.contains(rank)) add(settings.wrapper);
  if (settings.debugged_rank == rank) {
    add(settings.debugger);
    context_.console.notice("rank " + std::to_string(rank) + " starts under " +
                            settings.debugger.at(0) +
                            ", with time-outs off. Set breakpoints, type run, and quit when it has "
                            "ended: a rank runs once");
  }
  // A binary has been listed by its path, so braces in that are no placeholders.
  const bool is_binary = kind_ != ProgramKind::command;
  if (is_binary) own.command.push_back(launch.command.at(0));
  add({launch.command.begin() + (is_binary ? 1 : 0), launch.command.end()});
  if (settings.hold) own.environment[protocol::attach_variable] = "1";
  return own;
}

void Group::on_time() {
  constexpr std::chrono::seconds time_to_die(60);
  source_.on_time();
  const Time now = context_.now();
  carry_out(supervisor_.on_time(now));
  if (!killed_at_ || over() || now - *killed_at_ < time_to_die) return;
  std::vector<int> undead;
  for (int rank = 0; rank < static_cast<int>(exited_.size()); ++rank) {
    if (!exited_[rank]) undead.push_back(rank);
  }
  throw MachineError(rank_list(undead) +
                     " survived SIGKILL for a minute; the GPU driver may be hung");
}

void Group::close() {
  read_output();
  for (command::Entry& entry : source_.late_faults()) {
    processes_->explain(entry.ranks);
    context_.report(std::move(entry));
  }
}

void Group::resume() {
  if (std::exchange(holding_, false)) carry_out(supervisor_.resume(context_.now()));
}

void Group::read_output() {
  processes_->read_output();
  for (RankLog& log : logs_) log.show_unfinished_line();
}

/// A source may answer a command with an event at once, whose commands must wait their turn.
void Group::carry_out(Commands commands) {
  for (Command& command : commands) pending_.push_back(std::move(command));
  if (std::exchange(executing_, true)) return;
  for (; !pending_.empty(); pending_.pop_front()) execute(std::move(pending_.front()));
  executing_ = false;
}

void Group::execute(Command command) {
  const auto report_result = [&](auto& result) {
    read_output();
    add_last_output(result.ranks);
    processes_->explain(result.ranks);
    context_.report(std::move(result));
  };
  std::visit(Overloaded{
                 [&](command::Broadcast& broadcast) { source_.broadcast(broadcast.order); },
                 [&](command::AskForStacks& ask) { source_.ask_for_stacks(ask.rank); },
                 [&](command::StepBegan& began) {
                   step_name_ = began.step.name();
                   processes_->read_output();
                   for (RankLog& log : logs_) log.mark_step();
                   context_.report(std::move(began));
                 },
                 [&](command::Noted& noted) { context_.report(std::move(noted)); },
                 [&](command::Result& result) { report_result(result); },
                 [&](command::Entry& entry) { report_result(entry); },
                 [&](command::Hold& hold) { announce_hold(hold.ranks); },
                 [&](command::KillAll&) {
                   killed_at_ = context_.now();
                   processes_->kill();
                   source_.abandon();
                 },
             },
             command);
}

/// A rank that died or hung could not say why, but what it printed last often does.
void Group::add_last_output(std::vector<RankResult>& results) {
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    RankResult& result = results[rank];
    const bool silent = result.outcome == Outcome::crashed ||
                        result.outcome == Outcome::timed_out ||
                        (result.outcome == Outcome::failed && kind_ == ProgramKind::command);
    // Only a linked rank is sure to be in this step still.
    const bool linked = kind_ == ProgramKind::linked;
    if (result.held_up || !(silent || (linked && result.outcome == Outcome::failed))) continue;
    const std::string_view output =
        linked ? logs_[rank].in_step() : since_latest_test(logs_[rank].recent());
    std::optional<Note> note = sanitizer_report(output);
    if (!note && silent) note = last_printed(output);
    if (note) result.notes.push_back(std::move(*note));
  }
}

void Group::announce_hold(const std::vector<int>& ranks) {
  holding_ = true;
  // An Enter from before the hold is no answer to it.
  if (::tcgetpgrp(STDIN_FILENO) == ::getpgrp()) ::tcflush(STDIN_FILENO, TCIFLUSH);
  std::string text = step_name_ + " is stuck, and its ranks are held. Attach with:";
  for (const int rank : ranks) {
    const auto pid = processes_->pid(rank);
    const std::string host = processes_->host(rank);
    text += "\n  rank " + std::to_string(rank) + (host.empty() ? "" : " on " + host) +
            (pid ? "  gdb -p " + std::to_string(*pid) : "  has not connected");
  }
  text += ::isatty(STDIN_FILENO) != 0 ? "\nPress Enter to go on, or Ctrl-C to end the run"
                                      : "\nKill one of them to go on";
  context_.console.notice(text);
}

}  // namespace muster
