#include "harness/sources/linked_source.hpp"

#include <unistd.h>

#include <csignal>
#include <utility>
#include <variant>

#include "core/os/process.hpp"
#include "harness/launch/preload.hpp"

namespace muster {

LinkedSource::LinkedSource(const SourceSetup& setup)
    : listener_(setup.listener),
      group_(listener_.new_group()),
      first_rank_(setup.first_rank),
      sink_(setup.sink),
      address_(listener_.expect(
          group_,
          [this](const auto& greeting, auto channel) { attach(greeting, std::move(channel)); })),
      ranks_(setup.rank_count),
      awaited_(setup.rank_count),
      backlog_(protocol::encode(Order(setup.program.welcome))),
      restarted_(setup.program.restarted),
      preload_(setup.program.preload) {}

void LinkedSource::prepare(int /*rank*/, Launch& launch) {
  launch.environment[protocol::connect_variable] = address_;
  if (preload_) add_preloaded_library(launch.environment);
}

void LinkedSource::attach(const protocol::Greeting& greeting, std::unique_ptr<Channel> channel) {
  const int rank = greeting.rank < first_rank_ ? -1 : greeting.rank - first_rank_;
  if (rank < 0 || rank >= static_cast<int>(ranks_.size())) return;
  if (ranks_[rank].expected) {
    --awaited_;
    channel->send(backlog_);
  } else if (restarted_) {
    drain(rank);
    channel->send(welcome_);
  } else {
    return;  // a later incarnation could not rejoin peers that have moved on
  }
  channel->when_readable([this, rank] { receive(rank); });
  ranks_[rank] = {std::move(channel), greeting.pid, false};
}

std::optional<Event> LinkedSource::next_event(int rank, bool& garbled) {
  try {
    const auto body = ranks_[rank].channel->next();
    return body ? std::optional(protocol::decode_event(*body)) : std::nullopt;
  } catch (const protocol::ProtocolError& error) {
    garbled = true;
    return event::Remarked{
        {.text = std::string("wrote garbage to the runner's socket: ") + error.what()}};
  }
}

bool LinkedSource::receive(int rank) {
  const Channel::Got got = ranks_[rank].channel->read();
  bool garbled = false;
  for (std::optional<Event> event; !garbled && (event = next_event(rank, garbled));)
    sink_(rank, std::move(*event));
  if (!garbled && got != Channel::Got::end) return got == Channel::Got::bytes;
  disconnect(rank);
  return false;
}

void LinkedSource::disconnect(int rank) {
  ranks_[rank].channel.reset();
  sink_(rank, event::Disconnected{});
}

void LinkedSource::broadcast(const Order& order) {
  const auto* turn = std::get_if<order::Turn>(&order);
  if (turn == nullptr || turn->kind != order::Turn::Kind::sample) process_groups_.clear();
  const auto frame = std::make_shared<const std::string>(protocol::encode(order));
  if (awaited_ > 0) backlog_ += *frame;
  for (Rank& rank : ranks_) {
    if (rank.channel) rank.channel->send(frame);
  }
}

void LinkedSource::ask_for_stacks(int rank) {
  const Rank& self = ranks_.at(rank);
  if (self.expected) return sink_(rank, event::Stacks{"(it has not reached muster::init)"});
  if (!self.channel) return;
  const std::string state = process_status(*self.pid, "State");
  if (state.starts_with('T') || state.starts_with('t')) {
    return sink_(rank,
                 event::Stacks{"(it is stopped, by a signal such as SIGSTOP or by a debugger)"});
  }
  self.channel->send(protocol::encode(Order(order::GiveStacks{})));
}

std::set<int> LinkedSource::find_process_groups() const {
  std::set<int> groups;
  for (const Descendant& one : descendants_of(keepers_)) groups.insert(::getpgid(one.pid));
  for (const Rank& rank : ranks_) {
    // A rank in a container is no descendant, and its greeting's number may be another's here.
    const auto peer = rank.channel ? peer_of(rank.channel->fd()) : std::nullopt;
    if (peer && peer->pid > 0) groups.insert(::getpgid(peer->pid));
  }
  std::erase_if(groups, [](int group) { return group <= 1 || group == ::getpgrp(); });
  for (const int keeper : keepers_) groups.erase(keeper);
  return groups;
}

void LinkedSource::suspend(bool is_suspended) {
  if (is_suspended && process_groups_.empty()) process_groups_ = find_process_groups();
  for (const int group : process_groups_) ::killpg(group, is_suspended ? SIGSTOP : SIGCONT);
}

void LinkedSource::drain(int rank) {
  Rank& self = ranks_.at(rank);
  self.expected = false;
  while (self.channel && receive(rank)) {
  }
  if (self.channel) disconnect(rank);
}

void LinkedSource::exited(int rank, event::Exited exit) {
  drain(rank);
  sink_(rank, exit);
}

}  // namespace muster
