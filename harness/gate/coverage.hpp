#pragma once

// Whether a baseline and a run's tests belong together as a whole. The Gate judges single tests.

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/model/checklist.hpp"
#include "harness/gate/baseline.hpp"

namespace muster {

/// One of a run's binaries.
struct GatedBinary {
  std::string name;
  std::set<std::string> tests;  ///< all that it has
  /// Whether the user's filter takes in a test of this name, in whichever shard or ctest entry.
  std::function<bool(const std::string&)> is_wanted;
};

class Coverage {
 public:
  /// All three must outlive it.
  Coverage(const Baseline& baseline, const std::vector<GatedBinary>& binaries,
           const Machine& machine)
      : baseline_(baseline), binaries_(binaries), machine_(machine) {}

  /// Each entry for these binaries on this machine expects its test to exist.
  Checklist entries() const;

  /// The entries that name one of these binaries and a test that it no longer has.
  std::vector<BaselineKey> stale_entries() const;

  /// After the run: a gap wherever tests measured and nothing was compared. `is_part` says that the
  /// run is a shard or a ctest entry, whose siblings may have done the comparing.
  std::vector<Gap> idle_gates(const Report& report, bool is_part) const;

 private:
  /// Null unless the entry is for one of the binaries, on this machine, and wanted.
  const GatedBinary* owner_of(const BaselineKey& key) const;
  bool is_for_this_machine(const BaselineKey& key) const;
  bool exists(const BaselineKey& key) const;
  /// For a binary without entries: another name under which the baseline has its tests, if any.
  std::string former_name(const Report& report, const GatedBinary& binary) const;

  const Baseline& baseline_;
  const std::vector<GatedBinary>& binaries_;
  const Machine& machine_;
};

}  // namespace muster
