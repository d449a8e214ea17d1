#pragma once

// The gate of --against, over all the pairs of groups that a case runs in.

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/event.hpp"
#include "core/stats/paired.hpp"
#include "harness/gate/gate.hpp"

namespace muster {

/// Each build's /proc/self/maps when it measured.
struct LoadedFiles {
  std::string ours;
  std::string theirs;
};

/// What one pair of groups found out about a case, besides the new build's result.
struct PairEvidence {
  enum class Old {
    lacks_test,
    cannot_run,  ///< see `obstacle`
    unfinished,  ///< its group ended before the test
    ran,
  };
  Old old = Old::lacks_test;
  std::string obstacle;             ///< as "the old build has no program named x"
  CaseResult result;                ///< the old build's, if it ran
  std::set<std::string> old_names;  ///< of the measurements that it began
  LoadedFiles loaded;
  std::map<std::string, stats::PairResults> compared;
  std::map<std::string, event::Traced> old_work;
  std::map<std::string, event::Traced> new_work;
  bool pair_compared_any = false;  ///< in any of its cases
  Seconds cost{};                  ///< this case's share of the pair's time
};

/// Decides which tests must run in another pair, and finds those that are slower than in the old
/// build, or were not compared with it. It does no I/O.
class PairedGate {
 public:
  static constexpr std::size_t most_pairs = 40;

  explicit PairedGate(const GateSettings& settings) : settings_(settings) {}

  /// Takes the new build's outcome and measurements. Returns nothing if the case must run again.
  std::optional<SpeedFindings> check(std::size_t case_index, const BaselineKey& where,
                                     Outcome outcome, std::vector<MeasurementRecord> records,
                                     const PairEvidence& evidence);

  /// For a case that has gone wrong in the new build. Returns any verdict that it had reached.
  std::optional<SpeedFindings> abandon(std::size_t case_index, const BaselineKey& where);

  /// Both builds have run the case, and so its measurements are known.
  bool has_seen(std::size_t case_index) const { return cases_.contains(case_index); }

  /// See TurnSchedule::Rules.
  std::optional<std::size_t> pairs_of(std::size_t case_index, const std::string& name) const;
  bool is_traced(std::size_t case_index, const std::string& name) const;

 private:
  struct Measured {
    MeasurementRecord first;
    bool is_shared = false;  ///< the old build makes it too
    double share_of_work = 1;
    std::vector<stats::PairResults> pairs;
    std::vector<MeasurementRecord> records;  ///< from the same processes
    std::optional<Standing> standing;

    bool is_open() const;
    bool is_slower_on_gpu() const;
  };

  struct Case {
    std::vector<Measured> measurements;
    std::set<std::string> old_names;
    bool is_judged = false;  ///< a last pair only traces what is slower
    int later_pairs = 0;
    int idle_pairs = 0;  ///< of those, the ones that compared nothing
    Seconds cost{};      ///< of the later pairs. The first also runs the tests that measure nothing
  };

  void add_pair(Case& one, const std::vector<MeasurementRecord>& records,
                const PairEvidence& evidence) const;
  bool needs_another_pair(const Case& one) const;
  static SpeedFindings findings_of(const Case& one, const PairEvidence& evidence);
  SpeedFindings conclude(std::size_t case_index, const BaselineKey& where, SpeedFindings findings);

  const GateSettings& settings_;
  std::map<std::size_t, Case> cases_;
};

/// Why a test that only the old build runs fails the gate; empty if it does not.
std::string fault_of_old_test(const PairEvidence& evidence);

}  // namespace muster
