#include "harness/shake/search.hpp"

#include <algorithm>
#include <utility>

#include "harness/shake/explanation.hpp"

namespace muster::shake {
namespace {

/// How often something must happen before it is not taken for chance.
constexpr int twice = 2;
constexpr int every_time = 3;
/// The same where the conclusion excuses a failure, as a race that often loses would otherwise be.
constexpr int without_fail = 6;
constexpr int most_failures_in_a_proof = 40;
constexpr int most_spoiled = 4;
constexpr int most_interruptions = 10;
constexpr std::size_t most_shared_sizes = 64;
constexpr const char* too_often = "the test fails too often as it is";

bool is_spoiled(const Trial& trial) {
  return trial.failure && std::any_of(trial.reports.begin(), trial.reports.end(),
                                      [](const Report& one) { return one.is_spoiled; });
}

/// Whether a later round in the same processes has left the test's work out.
bool works_only_once(const std::vector<Trial>& trials) {
  if (trials.back().failure) return trials.size() > 1 && trials.back().was_not_run;
  return std::any_of(trials.begin() + 1, trials.end(), [](const Trial& one) {
    return one.was_skipped || !has_used_a_gpu(one.reports);
  });
}

}  // namespace

Search::Search(const Settings& settings, const Trial& as_is, bool stays_warm)
    : settings_(settings),
      first_run_(as_is.reports),
      survey_(as_is.reports),
      took_(as_is.took),
      is_warm_(stays_warm) {
  learn_from(survey_);
  if (settings.replay) {
    is_warm_ = is_warm_ && !settings.replay->is_cold;
    is_isolated_ = has_planned_delays_ = true;
    shared_sizes_.insert(settings.replay->unfenced_sizes.begin(),
                         settings.replay->unfenced_sizes.end());
    const std::vector<Variation> tries = tries_of_replay(*settings.replay, took_);
    to_try_.assign(tries.begin(), tries.end());
  } else {
    start_exploring();
  }
}

void Search::enter(Phase phase) {
  phase_ = phase;
  passes_ = failures_ = failures_as_is_ = 0;
}

void Search::start_exploring() {
  enter(Phase::explore);
  conclusion_.record = {};
  survey_ = first_run_;
  to_try_.clear();
  unchecked_.clear();
  planned_ = 0;
  has_warm_survey_ = false;
  has_planned_delays_ =
      !settings_.kinds.contains(Kind::streams) && !settings_.kinds.contains(Kind::ranks);
  add_within_budget(memory_variations(settings_, survey_));
  add_within_budget(block_variations(settings_, survey_, took_));
  plan_more();
}

void Search::add_within_budget(const std::vector<Variation>& variations) {
  for (const Variation& one : variations) {
    if (++planned_ <= settings_.budget) {
      to_try_.push_back(one);
    } else {
      leave_out(one, Record::beyond_budget);
    }
  }
}

/// A test's first run also starts its libraries, so its streams differ from those of later ones.
bool Search::lacks_survey() const { return !has_planned_delays_ && is_warm_ && !has_warm_survey_; }

void Search::plan_more() {
  if (to_try_.empty()) to_try_.swap(unchecked_);
  std::erase_if(to_try_, [this](const Variation& one) {
    const bool cannot =
        one.fences() && (has_peer_access_ || shared_sizes_.size() > most_shared_sizes);
    if (cannot) leave_out(one, "the test shares memory that fences would not allow");
    return cannot;
  });
  if (!to_try_.empty() || lacks_survey()) return;
  if (!std::exchange(has_planned_delays_, true)) {
    add_within_budget(delay_variations(settings_, survey_, took_));
    add_within_budget(
        later_delay_variations(settings_, survey_, took_, settings_.budget - planned_));
  }
  if (to_try_.empty()) conclude_explored();
}

/// A test's streams can grow in number, as when a fixture's set-up falls to it from an earlier
/// test.
void Search::plan_new_streams(const Reports& reports) {
  const int known = count_of_streams(survey_);
  if (settings_.replay || count_of_streams(reports) <= known) return;
  survey_ = reports;
  for (const Variation& one : delay_variations(settings_, survey_, took_)) {
    if (one.kind == Kind::streams && one.stream > known) add_within_budget({one});
  }
}

void Search::learn_from(const Reports& reports) {
  for (const Report& report : reports) {
    shared_sizes_.insert(report.shared_sizes.begin(), report.shared_sizes.end());
    has_peer_access_ = has_peer_access_ || report.has_peer_access;
    has_device_graph_ = has_device_graph_ || report.has_device_graph;
  }
}

bool Search::suspects_a_replay() const { return settings_.replay && suspect_.kind != Kind::as_is; }

/// The variation has failed, and all that is asked is whether the test runs by itself.
bool Search::checks_a_replay() const {
  return phase_ == Phase::check && suspects_a_replay() && !has_sham_failed_;
}

bool Search::asks_for_sham() const {
  if (phase_ == Phase::prove) return (passes_ + failures_) % 2 == 1;
  return phase_ == Phase::control || phase_ == Phase::watch_sham;
}

Variation Search::question() const {
  if (phase_ == Phase::narrow) return narrowing_->question();
  Variation asked = phase_ == Phase::explore ? to_try_.front() : suspect_;
  asked.is_sham = asks_for_sham() && !replaces_sham_;
  if (asks_for_sham() && replaces_sham_) asked.delay_microseconds = 1;
  asked.is_watched = phase_ == Phase::watch || phase_ == Phase::watch_sham;
  return asked;
}

std::vector<Variation> Search::next() const {
  const Variation as_is;
  std::vector<Variation> runs;
  if (phase_ == Phase::check || (phase_ == Phase::explore && to_try_.empty()))
    return std::vector<Variation>(is_warm_ && !checks_a_replay() ? 2 : 1, as_is);
  if (may_have_company() && is_warm_) {
    runs.assign(to_try_.begin(), to_try_.end());
    if (lacks_survey() && runs.size() == 1) runs.push_back(as_is);
  } else {
    runs = {question()};
  }
  // A kernel's first launch loads it, which may order the streams by accident.
  if (is_warm_ && runs.front().delays()) runs.insert(runs.begin(), as_is);
  for (Variation& one : runs) {
    if (one.fences()) one.unfenced_sizes.assign(shared_sizes_.begin(), shared_sizes_.end());
  }
  return runs;
}

void Search::take(const std::vector<Trial>& trials) {
  if (trials.empty()) return;
  for (const Trial& trial : trials) learn_from(trial.reports);
  const Trial& last = trials.back();
  // It shared memory that it had not been seen to share. That is known now.
  const bool is_void = is_spoiled(last) && ++spoiled_ <= most_spoiled;
  if (phase_ == Phase::explore && works_only_once(trials)) return cool_down();
  const bool is_as_is = last.variation.kind == Kind::as_is;
  if (last.failure && is_as_is) fails_by_chance_ = true;
  // Where the sham says nothing, the shortest delay may have lost a close race.
  const bool is_sham = asks_for_sham() && !(replaces_sham_ && has_device_graph_);
  if (is_as_is || is_sham) harmless_signs_.insert(last.signs.begin(), last.signs.end());
  if (phase_ == Phase::explore) return explore({trials.begin(), trials.end() - (is_void ? 1 : 0)});
  if (is_void) return;
  if (phase_ == Phase::check) return take_check(trials);
  if (!is_as_is) {
    failures_as_is_ = 0;
    return take_answer(last);
  }
  if (!last.failure || ++failures_as_is_ < without_fail) return;
  if (phase_ == Phase::confirm && failures_ == 0) return conclude_unrepeatable(last);
  is_narrowing() ? end_narrowing() : doubt_suspect();
}

void Search::explore(const std::vector<Trial>& trials) {
  if (settings_.replay && !trials.empty()) {
    conclusion_.record = {};  // its tries are one variation
    conclusion_.replay_skips_alone = trials.front().was_skipped;
  }
  for (const Trial& trial : trials) {
    const bool is_as_is = trial.variation.kind == Kind::as_is;
    if (trial.failure) {
      suspect_ = trial.variation;
      failure_ = trial.failure;
      first_failure_ = trial;
      has_failed_in_first_round_ = trials.size() == 1;
      suspect_signs_ = trial.signs;
      has_sham_failed_ = replaces_sham_ = false;
      earlier_rare_failure_ = rare_failure_;
      if (is_isolated_) rare_failure_ = trial;
      // Unless it has just passed in these processes, it may need the tests before it.
      const Phase of_replay = has_failed_in_first_round_ ? Phase::check : Phase::watch;
      enter(is_as_is ? Phase::check : settings_.replay ? of_replay : Phase::confirm);
      return;
    }
    if (&trial != &trials.front() && !has_planned_delays_ && has_used_a_gpu(trial.reports)) {
      has_warm_survey_ = true;
      survey_ = trial.reports;
      took_ = std::min(took_, trial.took);
    }
    if (is_as_is) continue;
    if (trial.variation.delays()) plan_new_streams(trial.reports);
    if (trial.is_unchecked && most_of(trial.reports, &Report::applied) > 0)
      unchecked_.push_back(to_try_.front());
    to_try_.pop_front();
    note_tried(trial);
  }
  plan_more();
}

void Search::note_tried(const Trial& trial) {
  Record& record = conclusion_.record;
  if (std::ranges::count(record.tried, name_of(trial.variation)) > 0) return;
  if (settings_.kinds.contains(Kind::bounds_end))
    record.unfenced = std::max(record.unfenced, most_of(trial.reports, &Report::unfenced));
  const auto hindered = std::find_if(trial.reports.begin(), trial.reports.end(),
                                     [](const Report& one) { return !one.obstacle.empty(); });
  const bool is_applied = most_of(trial.reports, &Report::applied) > 0;
  if (is_applied) record.tried.push_back(name_of(trial.variation));
  if (hindered != trial.reports.end()) {
    leave_out(trial.variation, (is_applied ? "in part, since " : "") + hindered->obstacle);
  } else if (!is_applied) {
    leave_out(trial.variation, "it found nothing to change");
  }
}

void Search::leave_out(const Variation& variation, const std::string& why) {
  conclusion_.record.leave_out(name_of(variation), why);
}

void Search::take_answer(const Trial& trial) {
  if (phase_ == Phase::prove) return take_proof(trial);
  ++(trial.failure ? failures_ : passes_);
  if (phase_ == Phase::confirm) {
    if (trial.failure) {
      suspect_ = trial.variation;
      failure_ = trial.failure;
      rare_failure_ = trial;
      std::erase_if(suspect_signs_, [&](const auto& sign) { return !trial.signs.contains(sign); });
    }
    // A delay may leave a race to chance. The other kinds leave nothing, so a test that passes one
    // of them has failed for some other reason.
    if (passes_ == twice || (!suspect_.delays() && passes_ > 0 && failures_ > 0)) {
      fails_by_chance_ = true;
      enter(Phase::check);
    } else if (failures_ == (suspect_.delays() ? twice : every_time)) {
      enter(Phase::control);
    }
  } else if (phase_ == Phase::control) {
    const bool delays_a_graph = suspect_.delays() && most_of(survey_, &Report::captured) > 0;
    if (failures_ == without_fail && delays_a_graph && !std::exchange(replaces_sham_, true))
      return enter(Phase::control);
    has_sham_failed_ = failures_ == without_fail;
    if (has_sham_failed_) enter(Phase::check);
    if (trial.failure) return;
    if (failures_ > 0) fails_by_chance_ = true;
    if (settings_.replay) return end_narrowing();
    narrowing_.emplace(suspect_, trial.reports);
    go_on_narrowing();
  } else if (phase_ == Phase::watch) {
    if (trial.failure) watched_ = trial.reports;
    if (!trial.failure) fails_by_chance_ = true;
    // These runs also expose chance, of which a search without delays has seen less.
    const int enough = suspect_.delays() || settings_.replay ? 1 : twice;
    if (failures_ == enough || passes_ == twice) enter(Phase::watch_sham);
  } else if (phase_ == Phase::watch_sham) {
    watched_sham_ = trial.reports;
    if (trial.failure) fails_by_chance_ = true;
    // A replay has not had its sham yet.
    if (trial.failure && settings_.replay) return enter(Phase::control);
    end_narrowing();
  } else {
    if (trial.failure) failure_ = trial.failure;
    narrowing_->take(trial.failure.has_value());
    go_on_narrowing();
  }
}

/// The suspect and its sham take turns. Were chance alone at work, a pass would as likely be the
/// one's as the other's, however often the test fails.
void Search::take_proof(const Trial& trial) {
  const bool has_suspect_passed = !asks_for_sham() && !trial.failure;
  ++(trial.failure ? failures_ : passes_);
  if (has_suspect_passed || failures_ == most_failures_in_a_proof) return doubt_suspect();
  if (passes_ == without_fail) conclude_found();
}

/// Asks whether the test bears being run again at all, and within one process.
void Search::take_check(const std::vector<Trial>& trials) {
  if (trials.front().was_skipped) return conclude_unrepeatable(trials.front());
  const Trial& last = trials.back();
  if (!has_sham_failed_) {
    if (has_failed_in_first_round_) first_round_failure_ = first_failure_->failure;
  } else if (first_round_failure_ == first_failure_->failure) {
    first_round_failure_.reset();  // a replay is checked before its sham too
  }
  if (last.failure) {
    if (trials.size() == 1) first_round_failure_ = last.failure;
    if (++(trials.size() == 1 ? failures_as_is_ : failures_) < without_fail) {
      last_check_failure_ = last;
      return;
    }
    return trials.size() == 1 ? conclude_unrepeatable(last) : cool_down();
  }
  if (checks_a_replay()) return enter(Phase::watch);
  if (is_warm_ && trials.size() < 2) return;
  if (has_sham_failed_ && fails_in_its_own_way()) return doubt_suspect();
  if (has_sham_failed_) rare_failure_ = earlier_rare_failure_;
  if (failures_ + failures_as_is_ > 0) rare_failure_ = last_check_failure_;
  if (has_sham_failed_) {
    leave_out(suspect_, "the test fails as soon as the shaker acts, even harmlessly");
    pass_over_suspect();
  } else if (!std::exchange(is_isolated_, true)) {
    // By itself it may number its streams differently.
    first_run_ = trials.front().reports;
    stray_failure_ = failure_;
    start_exploring();
  } else if (suspect_.kind != Kind::as_is) {
    conclusion_.record.tried.push_back(name_of(suspect_));
    pass_over_suspect();
  } else if (++interruptions_ < most_interruptions) {
    enter(Phase::explore);
  } else {
    conclusion_.record.leave_out(Record::the_rest, too_often);
    conclude_explored();
  }
}

void Search::pass_over_suspect() {
  to_try_.pop_front();
  enter(Phase::explore);
  plan_more();
}

void Search::cool_down() {
  if (is_done() || !std::exchange(is_warm_, false)) return;
  stray_failure_ = first_round_failure_;
  rare_failure_.reset();
  fails_by_chance_ = stray_failure_.has_value();
  settings_.replay ? enter(Phase::explore) : start_exploring();
}

void Search::go_on_narrowing() {
  suspect_ = narrowing_->result();
  enter(narrowing_->is_done() ? Phase::watch : Phase::narrow);
}

/// Bisection believes every failure. One that came by chance leads it to any item, which then
/// mostly passes alone.
void Search::end_narrowing() {
  if (settings_.replay && watched_.empty()) return conclude_unproven_replay();
  const bool is_sure = !fails_by_chance_ && suspect_.items.is_single();
  is_sure || settings_.replay ? conclude_found() : enter(Phase::prove);
}

bool Search::fails_in_its_own_way() const {
  return !std::ranges::includes(harmless_signs_, suspect_signs_);
}

void Search::doubt_suspect() {
  if (!unproven_failure_ || fails_in_its_own_way()) unproven_failure_ = rare_failure_;
  watched_.clear();
  watched_sham_.clear();
  std::vector<std::string>& tried = conclusion_.record.tried;
  if (std::ranges::count(tried, name_of(suspect_)) == 0) tried.push_back(name_of(suspect_));
  pass_over_suspect();
}

Conclusion Search::finding() const {
  Variation replay = suspect_;
  replay.is_cold = replay.delays() && !is_warm_;
  if (replay.items.is_single() && replay.ranks.is_single()) replay.unfenced_sizes.clear();
  Conclusion found = conclusion_;
  Record& record = found.record;
  std::erase(record.tried, name_of(suspect_));
  record.tried.push_back(name_of(suspect_));
  if (!settings_.replay && (to_try_.size() > 1 || !has_planned_delays_))
    record.leave_out(Record::the_rest, "the first failure ends the search");
  record.replay = token_of(replay);
  record.as_it_ran = time_line_of(watched_sham_);
  record.as_shaken = time_line_of(watched_);
  found.failure = failure_;
  found.cause = explanation_of(suspect_, watched_sham_, watched_);
  return found;
}

bool Search::is_narrowing() const {
  return phase_ == Phase::narrow || phase_ == Phase::watch || phase_ == Phase::watch_sham;
}

std::optional<Conclusion> Search::confirmed() const {
  if (!is_narrowing()) return std::nullopt;
  return finding();
}

/// A late operation that nothing overtakes may only have held back the two that race. Delaying the
/// stream of one of those names them.
void Search::conclude_found() {
  const bool is_indirect =
      suspect_.kind == Kind::streams && !has_overtaker(watched_sham_, watched_);
  if (settings_.replay || !is_indirect) {
    phase_ = Phase::done;
    conclusion_ = finding();
    indirect_finding_.reset();
    return;
  }
  if (!indirect_finding_) indirect_finding_ = finding();
  if (time_line_of(std::exchange(watched_, {})).empty()) return enter(Phase::done);
  conclusion_.record.tried.push_back(name_of(suspect_));
  to_try_.erase(std::remove_if(to_try_.begin() + 1, to_try_.end(),
                               [](const Variation& one) {
                                 return one.kind != Kind::streams || one.items.first > 1;
                               }),
                to_try_.end());
  unchecked_.clear();
  pass_over_suspect();
}

void Search::conclude_unproven(const Trial& failed) {
  conclusion_.failure = failed.failure;
  conclusion_.finding = Conclusion::Finding::unproven;
  conclusion_.cause = "passes as it is; fails with " + name_of(failed.variation) +
                      ". That cannot be narrowed down, since chance or another fault has a part";
}

void Search::conclude_unproven_replay() {
  phase_ = Phase::done;
  conclusion_.record.tried = {name_of(suspect_)};
  conclude_unproven(*first_failure_);
}

void Search::conclude_explored() {
  phase_ = Phase::done;
  if (Record& record = conclusion_.record; record.tried.empty() && record.left_out.empty())
    record.left_out.emplace_back(Record::has_no_variation);
  if (unproven_failure_) {
    conclude_unproven(*unproven_failure_);
  } else if (rare_failure_) {
    conclusion_.failure = rare_failure_->failure;
    conclusion_.finding = Conclusion::Finding::intermittent;
    conclusion_.cause = "fails now and then, here with " + name_of(rare_failure_->variation) +
                        ". No variation makes it fail every time";
  } else if (stray_failure_) {
    conclusion_.failure = stray_failure_;
    conclusion_.finding = Conclusion::Finding::unexplained;
    conclusion_.cause = "failed once in a shaken run, and never again when it ran by itself";
  }
}

void Search::conclude_unrepeatable(const Trial& as_is) {
  phase_ = Phase::done;
  if (!as_is.was_not_run && !unproven_failure_)
    conclusion_.failure_alone = as_is.was_skipped ? first_failure_->failure : as_is.failure;
  // Its failure may have left behind what the later runs fail on.
  if (suspects_a_replay() && !first_failure_->was_not_run) return conclude_unproven_replay();
  if (has_sham_failed_ && fails_in_its_own_way()) unproven_failure_ = rare_failure_;
  if (unproven_failure_) {
    conclusion_.record.leave_out(Record::the_rest, too_often);
    return conclude_unproven(*unproven_failure_);
  }
  if (as_is.was_not_run || as_is.was_skipped) {
    conclusion_.failure = first_failure_->failure;
    conclusion_.finding = Conclusion::Finding::unconfirmed;
    if (first_failure_->was_not_run || suspect_.kind == Kind::as_is) {
      conclusion_.cause = "passes as it is, but cannot be shaken, since it does not run by itself";
      return;
    }
    conclusion_.cause = "passes as it is; fails with " + name_of(suspect_) +
                        ". That cannot be narrowed down, since the test does not run by itself";
    conclusion_.record.tried.push_back(name_of(suspect_));
    return;
  }
  conclusion_.failure = as_is.failure;
  conclusion_.finding = Conclusion::Finding::unexplained;
  conclusion_.cause = "keeps failing when it runs again by itself, even as it is";
  conclusion_.record.leave_out(Record::the_rest, "it " + conclusion_.cause);
}

Duration Search::added_time(const Variation& variation) const {
  return shake::added_time(variation, survey_);
}

}  // namespace muster::shake
