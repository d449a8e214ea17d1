#pragma once

#include <string>
#include <unordered_map>

#include "core/model/report.hpp"

namespace muster {

/// How a case went wrong, without the values and ranks that differ from one run to the next: its
/// outcome, and the line of its first assertion or else the first words of its first note.
std::string symptom_of(const CaseResult& result);

/// Equal for the repeats of one test that have the same symptom on the same ranks.
std::string fold_key(const CaseResult& result);

/// Lets a report show equal failures of a repeated test once.
class Folds {
 public:
  explicit Folds(const Report& report);

  /// An earlier case stands for this one.
  bool hides(const CaseResult& result) const;

  /// As "4 of 40, on rank 1". Empty unless it stands for a repeated test's failures.
  std::string tally_of(const CaseResult& result) const;

 private:
  std::unordered_map<const CaseResult*, std::string> tallies_;  ///< empty for a hidden case
};

}  // namespace muster
