#include "tests/unit/supervise/simulated_rank.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

namespace muster::simulation {
namespace {

constexpr std::chrono::milliseconds poll_interval(100);
constexpr int last_chance_polls = 3;

}  // namespace

SimulatedRank::SimulatedRank(Surroundings& around, int rank, const std::vector<AssignedCase>& cases)
    : around_(around),
      rank_(rank),
      unsent_{.comm = 1, .comm_rank = rank, .comm_size = around.program.world_size} {
  for (event::SuiteOrder suite : around.program.suites) {
    std::erase_if(suite.tests, [&](const std::string& test) {
      const auto [first, last] = around.program.unregistered.equal_range(test);
      return std::any_of(first, last, [&](const auto& lack) { return lack.second == rank; }) ||
             std::none_of(cases.begin(), cases.end(),
                          [&](const AssignedCase& one) { return one.name == test; });
    });
    if (!suite.tests.empty()) tests_.order.push_back(suite);
  }
  steps_ = steps_of(tests_.order);
}

void SimulatedRank::start() {
  send(tests_);
  send(unsent_);
  go_on();
}

void SimulatedRank::tell(const Order& order) {
  around_.post(last_order_, [this, order] { obey(order); });
}

void SimulatedRank::kill() {
  around_.events.emplace(around_.soon(), [this] { die({.signal = SIGKILL}); });
}

void SimulatedRank::obey(const Order& order) {
  if (state_ == State::dead || state_ == State::stopped) return;
  if (std::holds_alternative<order::GiveStacks>(order)) return report(event::Stacks{"stack"});
  if (const auto* next = std::get_if<order::Proceed>(&order)) return enter(*next);
  const bool cancel = std::holds_alternative<order::Cancel>(order);
  progress_.cancelled = progress_.cancelled || cancel;
  if (state_ != State::in_host_call) return;
  if (cancel) release();
  go_on();
}

/// GoogleTest picks the next step, whatever the runner takes it to be.
void SimulatedRank::enter(const order::Proceed& next) {
  if (next.action == order::Action::stop) {
    if (!around_.dice.one_in(4)) die({});  // else it hangs in its tear-down
    return;
  }
  const bool skips_all = steps_[step_].kind == StepKind::environment_set_up && progress_.skipped;
  step_ = skips_all ? steps_.size() - 2 : step_ + 1;
  progress_ = {};
  if (next.action == order::Action::run) return go_on();
  perform({Deed::skip});
  finish();
}

void SimulatedRank::go_on() {
  state_ = State::running;
  around_.events.emplace(around_.soon(), [this] { run_line(); });
}

void SimulatedRank::run_line() {
  if (state_ != State::running) return;
  const Script& script = around_.program.scripts.at(step_name())[rank_];
  if (progress_.line == script.size()) return finish();
  const Line& line = script[progress_.line++];
  if (!progress_.left_body || line.tear_down) perform(line);
  if (state_ == State::running) go_on();
}

void SimulatedRank::perform(const Line& line) {
  switch (line.deed) {
    case Deed::host_call:
      if (progress_.failed || progress_.thrown) return;
      report(event::Collective{"call " + std::to_string(line.call)});
      if (progress_.cancelled) return release();
      state_ = State::in_host_call;
      return;
    case Deed::nccl_call:
      around_.nccl_calls[step_name()][rank_].push_back(line.call);
      unsent_.calls.push_back({NcclOperation::all_reduce, static_cast<unsigned>(line.call), 7});
      state_ = State::in_nccl_call;
      return poll_nccl(0, 0);
    case Deed::expectation:
    case Deed::assertion:
      return fail(line.deed == Deed::assertion);
    case Deed::skip:
      progress_.skipped = progress_.left_body = true;
      return report(event::Skipped{});
    case Deed::crash:
      report(event::Dying{SIGSEGV, "stack"});
      return die({.signal = SIGSEGV});
    case Deed::silent_crash:
      return die({.signal = SIGKILL});
    case Deed::exit_zero:
      return die({});
    case Deed::hang:
      flush(false);
      state_ = State::hung;
      return;
    default:
      state_ = State::stopped;
  }
}

void SimulatedRank::poll_nccl(int polls, int polls_since_cancel) {
  if (state_ != State::in_nccl_call) return;
  auto& calls = around_.nccl_calls[step_name()];
  const std::vector<int>& own = calls[rank_];
  int joined = 0;
  bool alike = true;
  for (const auto& [peer, made] : calls) {
    if (made.size() < own.size()) continue;
    ++joined;
    alike = alike && made[own.size() - 1] == own.back();
  }
  if (joined == around_.program.world_size && (alike || around_.program.mismatch_gives_garbage)) {
    if (!alike) fail(around_.dice.one_in(2));
    state_ = State::running;
    if (polls > 0) go_on();
    return;
  }
  if (progress_.cancelled && around_.program.nccl_waits_poll &&
      ++polls_since_cancel > last_chance_polls) {
    release();
    return go_on();
  }
  if (polls > 0) flush(true);
  around_.events.emplace(around_.now + poll_interval,
                         [=, this] { poll_nccl(polls + 1, polls_since_cancel); });
}

void SimulatedRank::fail(bool fatal) {
  report(event::Failed{{.text = "failed"}, fatal});
  progress_.troubled = true;
  if (fatal) progress_.failed = progress_.cancelled = progress_.left_body = true;
}

void SimulatedRank::release() {
  if (progress_.failed) return;
  if (!std::exchange(progress_.released, true)) report(event::Released{});
  progress_.thrown = progress_.left_body = true;
}

void SimulatedRank::finish() {
  if (steps_[step_].kind == StepKind::exit) return die({});
  if (!progress_.troubled && !progress_.released)
    (progress_.skipped ? skipped : passed).insert(step_name());
  state_ = State::finished;
  report(event::Finished{steps_[step_]});
}

void SimulatedRank::die(event::Exited exit) {
  if (std::exchange(state_, State::dead) == State::dead) return;
  send(event::Disconnected{});
  send(exit);
}

void SimulatedRank::flush(bool stalled) {
  if (std::exchange(unsent_.stalled, stalled) != stalled || !unsent_.calls.empty()) send(unsent_);
  unsent_.calls.clear();
}

void SimulatedRank::send(Event event) {
  around_.post(last_event_, [this, event = std::move(event)] { around_.deliver(rank_, event); });
}

void SimulatedRank::report(Event event) {
  flush(false);
  send(std::move(event));
}

}  // namespace muster::simulation
