#pragma once

// The shaking of one test that has passed as it is. It says which runs to make, and learns how they
// went. It does no I/O.

#include <cstddef>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/shake/narrowing.hpp"
#include "harness/shake/variations.hpp"

namespace muster::shake {

struct Trial {
  Variation variation;
  Reports reports;
  Duration took{};
  std::optional<std::size_t> failure;  ///< the caller's number for it, if it has failed
  std::set<std::string> signs;         ///< which tell that failure from others
  bool was_skipped = false;
  bool was_not_run = false;  ///< which is a failure too
  /// A later test or round kept its processes from a tear-down and exit that speak for it.
  bool is_unchecked = false;
};

struct Conclusion {
  Record record;
  std::optional<std::size_t> failure;  ///< the one to show
  /// What that failure says. It is `unexplained` if it may come from running the test again, or
  /// from the other tests in its processes, and `unconfirmed` if the test cannot run without them.
  /// It is `unproven` if a variation failed the test again, but is not all that decides that.
  enum class Finding : std::uint8_t {
    repeatable,
    unproven,
    intermittent,
    unexplained,
    unconfirmed
  } finding{};
  std::string cause;
  /// If it fails or skips itself every time, with nothing shaken.
  std::optional<std::size_t> failure_alone;
  bool replay_skips_alone = false;
};

class Search {
 public:
  /// `stays_warm` says that its processes can run it several times.
  Search(const Settings& settings, const Trial& as_is, bool stays_warm);

  bool is_done() const { return phase_ == Phase::done; }
  /// Whether other tests may share its processes.
  bool may_have_company() const { return phase_ == Phase::explore && !is_isolated_; }

  /// The runs to make in fresh processes, in order.
  std::vector<Variation> next() const;
  /// Takes the first few of those, of which only the last may have failed.
  void take(const std::vector<Trial>& trials);
  /// Its processes have turned out not to last.
  void cool_down();
  /// Processes that it shared have gone wrong after their tests, so its runs there prove nothing.
  void isolate() { is_isolated_ = true; }

  /// A failure that is known to be a variation's, while it is being narrowed down.
  std::optional<Conclusion> confirmed() const;

  Duration added_time(const Variation& variation) const;
  const Conclusion& conclusion() const {
    return indirect_finding_ ? *indirect_finding_ : conclusion_;
  }

 private:
  enum class Phase : std::uint8_t {
    explore,
    confirm,  ///< the suspect by itself, until chance is ruled out
    control,  ///< its sham
    check,    ///< the test as it is, twice
    narrow,
    watch,
    watch_sham,
    prove,  ///< what was narrowed down, against its sham, where chance may have misled
    done
  };

  void start_exploring();
  void plan_more();
  void plan_new_streams(const Reports& reports);
  void add_within_budget(const std::vector<Variation>& variations);
  bool lacks_survey() const;
  void learn_from(const Reports& reports);
  void explore(const std::vector<Trial>& trials);
  void note_tried(const Trial& trial);
  void leave_out(const Variation& variation, const std::string& why);
  void take_answer(const Trial& trial);
  void take_proof(const Trial& trial);
  void take_check(const std::vector<Trial>& trials);
  void pass_over_suspect();
  void enter(Phase phase);

  bool suspects_a_replay() const;
  bool checks_a_replay() const;
  bool asks_for_sham() const;
  Variation question() const;
  bool is_narrowing() const;
  void go_on_narrowing();
  void end_narrowing();
  bool fails_in_its_own_way() const;
  void doubt_suspect();

  Conclusion finding() const;
  void conclude_found();
  void conclude_unproven(const Trial& failed);
  void conclude_unproven_replay();
  void conclude_explored();
  void conclude_unrepeatable(const Trial& as_is);

  const Settings& settings_;
  Reports first_run_;  ///< in its processes, which later rounds may do less than
  Reports survey_;
  Duration took_;
  bool is_warm_;
  bool is_isolated_ = false;
  Phase phase_ = Phase::explore;

  std::deque<Variation> to_try_;
  std::deque<Variation> unchecked_;  ///< which have passed, and come again after those
  int planned_ = 0;
  bool has_warm_survey_ = false;
  bool has_planned_delays_ = false;
  std::set<std::uint64_t> shared_sizes_;
  bool has_peer_access_ = false;
  bool has_device_graph_ = false;
  int spoiled_ = 0;

  Variation suspect_;
  std::optional<std::size_t> failure_;
  std::optional<Trial> first_failure_;         ///< of the suspect
  std::optional<std::size_t> stray_failure_;   ///< among other tests, which did not come again
  std::optional<Trial> rare_failure_;          ///< by itself, which did not come reliably
  std::optional<Trial> earlier_rare_failure_;  ///< than the suspect's
  std::optional<Trial> unproven_failure_;
  /// Which stands even if the test turns out not to bear later rounds.
  std::optional<std::size_t> first_round_failure_;
  bool has_failed_in_first_round_ = false;  ///< the suspect
  std::set<std::string> suspect_signs_;   ///< which each of its failures had while it was confirmed
  std::set<std::string> harmless_signs_;  ///< which any sham or run as it is has had
  bool fails_by_chance_ = false;
  // In this phase, or for this question of narrowing:
  int passes_ = 0;
  int failures_ = 0;
  int failures_as_is_ = 0;
  std::optional<Trial> last_check_failure_;
  int interruptions_ = 0;  ///< of exploring, by a failure of the test as it is
  /// With the shortest delay, since a graph that the device may launch refuses its empty nodes.
  bool replaces_sham_ = false;
  bool has_sham_failed_ = false;
  std::optional<Narrowing> narrowing_;
  Reports watched_;
  Reports watched_sham_;
  Conclusion conclusion_;
  std::optional<Conclusion> indirect_finding_;  ///< which stands unless another stream does better
};

}  // namespace muster::shake
