#include "tests/unit/supervise/simulation.hpp"

#include <deque>

#include "tests/unit/supervise/simulated_rank.hpp"

namespace muster::simulation {
namespace {

class Group {
 public:
  Group(const Program& program, const Assignment& assignment, Dice& dice, Time now, Run& run)
      : assignment_(assignment),
        run_(run),
        around_{program, dice,
                [this](int rank, Event event) {
                  carry_out(supervisor_.on_event(rank, std::move(event), around_.now));
                },
                now},
        supervisor_(assignment, now) {
    for (int rank = 0; rank < program.world_size; ++rank)
      ranks_.emplace_back(around_, rank, assignment.cases).start();
  }

  void interrupt_at(Time when) {
    around_.events.emplace(when, [this] {
      stopped_ = true;
      carry_out(supervisor_.interrupt(around_.now));
    });
  }

  /// Returns false if the group would go on for ever.
  bool run() {
    constexpr int most_turns = 100000;
    for (int turn = 0; turn < most_turns && !supervisor_.over(); ++turn) {
      const std::optional<Time> due = supervisor_.deadline();
      if (due && (around_.events.empty() || *due < around_.events.begin()->first)) {
        around_.now = std::max(around_.now, *due);
        carry_out(supervisor_.on_time(around_.now));
      } else if (!around_.events.empty()) {
        const auto next = around_.events.extract(around_.events.begin());
        around_.now = next.key();
        next.mapped()();
      }
    }
    for (int rank = 0; rank < assignment_.world_size; ++rank) {
      for (const std::string& step : ranks_[rank].passed) run_.passed[step].insert(rank);
      for (const std::string& step : ranks_[rank].skipped) run_.skipped[step].insert(rank);
    }
    return supervisor_.over();
  }

  Time now() const { return around_.now; }
  bool stopped() const { return stopped_; }
  std::vector<AssignedCase> unfinished() const { return supervisor_.unfinished(); }

 private:
  void note(std::multimap<std::string, CaseResult>& list, const std::string& name,
            const CaseResult& result) {
    stopped_ = stopped_ || (assignment_.fail_fast && is_bad(result.outcome));
    list.emplace(name, result);
  }

  void take(const command::Result& result) {
    for (const AssignedCase& one : assignment_.cases) {
      if (one.attempt == result.attempt)
        note(run_.cases, one.name, merged(result.ranks, assignment_.allow_partial_skips));
    }
  }

  void carry_out(const Commands& commands) {
    const Overloaded handlers{
        [&](const command::Broadcast& broadcast) {
          for (SimulatedRank& rank : ranks_) rank.tell(broadcast.order);
        },
        [&](const command::AskForStacks& ask) { ranks_[ask.rank].tell(order::GiveStacks{}); },
        [&](const command::Result& result) { take(result); },
        [&](const command::Entry& entry) {
          note(run_.entries, entry.step.name(), merged(entry.ranks));
        },
        [&](const command::Hold&) {
          around_.events.emplace(around_.now + std::chrono::seconds(around_.dice.below(10)),
                                 [this] { carry_out(supervisor_.resume(around_.now)); });
        },
        [&](const command::KillAll&) {
          for (SimulatedRank& rank : ranks_) rank.kill();
        },
        [](const auto&) {},
    };
    for (const Command& command : commands) std::visit(handlers, command);
  }

  const Assignment& assignment_;
  Run& run_;
  Surroundings around_;
  Supervisor supervisor_;
  std::deque<SimulatedRank> ranks_;
  bool stopped_ = false;
};

}  // namespace

CaseResult merged(const std::vector<RankResult>& ranks, bool allow_partial_skips) {
  return merge_case({}, {ranks.begin(), ranks.end()}, {.allow_partial_skips = allow_partial_skips});
}

Run simulate(const Program& program, Assignment assignment, Dice& dice,
             std::optional<Seconds> interrupt_after) {
  Run run;
  Time now;
  for (bool stopped = false; run.ended && !stopped && !assignment.cases.empty();) {
    Group group(program, assignment, dice, now, run);
    if (interrupt_after)
      group.interrupt_at(Time(std::chrono::duration_cast<Time::duration>(*interrupt_after)));
    run.ended = group.run();
    now = group.now();
    stopped = group.stopped();
    // A group that settles nothing would be followed by another like it.
    if (!stopped && group.unfinished().size() == assignment.cases.size()) run.ended = false;
    assignment.cases = group.unfinished();
  }
  for (const AssignedCase& one : assignment.cases) run.left_over.insert(one.name);
  return run;
}

}  // namespace muster::simulation
