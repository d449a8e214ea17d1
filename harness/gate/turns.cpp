#include "harness/gate/turns.hpp"

#include <algorithm>
#include <utility>

namespace muster {
namespace {

constexpr std::array builds = {Build::new_one, Build::old_one};

/// Turns must be short, so that the machine changes little between the two of a round.
int samples_in_turn(double sample_time) {
  constexpr double longest_turn = 0.02;
  return static_cast<int>(std::clamp(longest_turn / std::max(1e-9, sample_time), 1.0, 5.0));
}

std::vector<double> samples_that_count(std::vector<double> samples) {
  constexpr double shortest = 1e-12;  // a ratio must exist
  for (double& sample : samples) sample = std::max(shortest, sample);
  // The first finds the caches, and the GPU, as the other build has left them.
  if (samples.size() > 1) samples.erase(samples.begin());
  return samples;
}

}  // namespace

TurnSchedule::TurnSchedule(Rules rules, std::set<std::size_t> new_cases,
                           std::set<std::size_t> old_cases)
    : rules_(std::move(rules)) {
  side(Build::new_one).cases = std::move(new_cases);
  side(Build::old_one).cases = std::move(old_cases);
  for (Side& one : sides_) one.is_alive = !one.cases.empty();
}

void TurnSchedule::waits(Build build, std::size_t case_index, event::AwaitsTurn request) {
  Side& self = side(build);
  self.is_waiting = true;
  self.case_index = case_index;
  self.request = std::move(request);
  if (self.request.is_first) {
    // Its callable has thrown, and the test has gone on.
    if (self.stage == Stage::in_turns) rounds_.reset();
    self.stage = Stage::arrived;
    for (const event::Timed& timed : self.request.timed) self.begun[case_index].insert(timed.name);
  } else if (rounds_) {
    note_times(build);
  }
  for (const event::Timed& timed : self.request.timed) {
    if (timed.traced) self.traced[case_index][timed.name] = *timed.traced;
  }
}

void TurnSchedule::finished(Build build, std::size_t case_index) {
  Side& self = side(build);
  self.cases.erase(case_index);
  if (self.case_index != case_index) return;
  self.is_waiting = false;
  if (self.stage == Stage::in_turns) rounds_.reset();
}

void TurnSchedule::ended(Build build) {
  Side& self = side(build);
  self.is_alive = self.is_waiting = false;
  self.cases.clear();
  rounds_.reset();
}

std::set<std::string> TurnSchedule::begun(Build build, std::size_t case_index) const {
  const auto found = side(build).begun.find(case_index);
  return found == side(build).begun.end() ? std::set<std::string>() : found->second;
}

std::map<std::string, event::Traced> TurnSchedule::traced(Build build,
                                                          std::size_t case_index) const {
  if (!side(build).traced.contains(case_index)) return {};
  return side(build).traced.at(case_index);
}

std::vector<TurnSchedule::Grant> TurnSchedule::next(Time now) {
  if (is_running(Build::new_one) || is_running(Build::old_one)) return {};
  if (rounds_ && !rounds_suffice(now)) return {next_turn()};
  if (rounds_) end_rounds();
  for (const Build build : builds) {
    const Side& self = side(build);
    if (self.is_waiting && (self.stage == Stage::in_turns || self.stage == Stage::has_had_turns))
      return {let_finish(build)};
  }
  std::vector<Grant> leaving;
  for (const Build build : builds) {
    if (side(build).is_waiting && side(build).stage == Stage::finishing &&
        (leaving.empty() || rules_.is_later_pair))
      leaving.push_back(grant(build, {order::Turn::Kind::leave}));
  }
  if (!leaving.empty()) return leaving;
  if (!side(Build::new_one).is_waiting && !side(Build::old_one).is_waiting) return {};
  return {begin_rounds(now) ? next_turn() : let_finish(choose_who_goes_on_alone())};
}

bool TurnSchedule::begin_rounds(Time now) {
  Side& ours = side(Build::new_one);
  Side& theirs = side(Build::old_one);
  if (!ours.is_waiting || !theirs.is_waiting || ours.case_index != theirs.case_index) return false;
  Rounds rounds{now, std::min(samples_in_turn(ours.request.sample_time),
                              samples_in_turn(theirs.request.sample_time))};
  for (const event::Timed& timed : ours.request.timed) {
    for (const event::Timed& namesake : theirs.request.timed) {
      // A sample's fixed cost is spread over its calls, so both builds must make equally many.
      if (namesake.name == timed.name && rules_.pairs_of(ours.case_index, timed.name))
        rounds.batches[timed.name] = std::min(timed.batch, namesake.batch);
    }
  }
  if (rounds.batches.empty()) return false;
  ours.stage = theirs.stage = Stage::in_turns;
  rounds_ = std::move(rounds);
  return true;
}

void TurnSchedule::note_times(Build build) {
  std::size_t noted = 0;
  for (const event::Timed& timed : side(build).request.timed) {
    if (!rounds_->batches.contains(timed.name) || timed.seconds.empty()) continue;
    rounds_->times[timed.name]
        .at(static_cast<std::size_t>(build))
        .push_back(samples_that_count(timed.seconds));
    ++noted;
  }
  if (noted != rounds_->batches.size()) rounds_.reset();
}

bool TurnSchedule::rounds_suffice(Time now) const {
  constexpr int fewest_rounds = 4;
  constexpr int many_samples = 128;
  constexpr int most_rounds = 200;
  const int rounds = rounds_->turns / 2;
  if (rounds_->turns % 4 != 0 || rounds < fewest_rounds) return false;
  // A cost on a few calls shows only among many samples, which are worth twice the time.
  const bool has_many = rounds * std::max(1, rounds_->samples - 1) >= many_samples;
  if (rounds >= most_rounds || now - rounds_->began >= rules_.time * (has_many ? 1 : 2))
    return true;
  return has_many &&
         std::all_of(rounds_->times.begin(), rounds_->times.end(), [&](const auto& entry) {
           const auto [median, mean] = stats::compare_turns(entry.second[1], entry.second[0]);
           return median.error <= rules_.error &&
                  (mean.error <= rules_.error || mean.change <= rules_.tolerance);
         });
}

void TurnSchedule::end_rounds() {
  for (const auto& [name, times] : rounds_->times)
    compared_[side(Build::new_one).case_index][name] = stats::compare_turns(times[1], times[0]);
  for (Side& one : sides_) one.stage = Stage::has_had_turns;
  rounds_.reset();
}

/// A coin chooses who leads two rounds, as ABBA. So each goes first equally often, and no rhythm of
/// the machine keeps falling on one build.
TurnSchedule::Grant TurnSchedule::next_turn() {
  const int place = rounds_->turns++ % 4;
  if (place == 0) {
    rounds_->first = builds.at(random_() % 2);
    // In turns of one length, a cost with that period could always fall on the dropped sample.
    rounds_->extra_sample = rounds_->samples > 1 ? static_cast<int>(random_() % 2) : 0;
  }
  const Build build = place == 0 || place == 3 ? rounds_->first : other_than(rounds_->first);
  order::Turn turn{order::Turn::Kind::sample, rounds_->samples + rounds_->extra_sample};
  for (const event::Timed& timed : side(build).request.timed) {
    const auto agreed = rounds_->batches.find(timed.name);
    turn.batches.push_back(agreed == rounds_->batches.end() ? timed.batch : agreed->second);
  }
  return grant(build, std::move(turn));
}

std::optional<std::size_t> TurnSchedule::pairs_if_worth_waiting(Build build) const {
  const Side& self = side(build);
  if (!side(other_than(build)).cases.contains(self.case_index)) return std::nullopt;
  const std::set<std::string> behind = begun(other_than(build), self.case_index);
  std::optional<std::size_t> fewest;
  for (const event::Timed& timed : self.request.timed) {
    const auto pairs = rules_.pairs_of(self.case_index, timed.name);
    if (pairs && !behind.contains(timed.name)) fewest = std::min(*pairs, fewest.value_or(*pairs));
  }
  return fewest;
}

/// If both have reason to wait, the one whose measurement has fewer pairs does. So over several
/// pairs, every measurement is compared, even if the builds make them in opposite orders.
Build TurnSchedule::choose_who_goes_on_alone() const {
  if (!side(Build::old_one).is_waiting) return Build::new_one;
  if (!side(Build::new_one).is_waiting) return Build::old_one;
  const auto ours = pairs_if_worth_waiting(Build::new_one);
  const auto theirs = pairs_if_worth_waiting(Build::old_one);
  return !ours || (theirs && *theirs <= *ours) ? Build::new_one : Build::old_one;
}

TurnSchedule::Grant TurnSchedule::let_finish(Build build) {
  Side& self = side(build);
  // Only then may these samples be the ones that are reported.
  const bool matters =
      build == Build::new_one && self.stage != Stage::has_had_turns && !rules_.is_later_pair;
  self.stage = Stage::finishing;
  for (const event::Timed& timed : self.request.timed) {
    if (rules_.is_traced(self.case_index, timed.name))
      return grant(build, {order::Turn::Kind::trace});
  }
  return grant(build, {matters ? order::Turn::Kind::finish : order::Turn::Kind::finish_briefly});
}

TurnSchedule::Grant TurnSchedule::grant(Build build, order::Turn turn) {
  side(build).is_waiting = false;
  return {build, std::move(turn)};
}

}  // namespace muster
