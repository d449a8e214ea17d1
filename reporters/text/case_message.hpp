#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// One part of a case's message. Printable.
struct Remark {
  std::string subject;  ///< "rank 2", "ranks 0, 1", "rerun"; empty for the case's cause
  std::string text;     ///< its first line follows the subject
  bool blamed = false;
};

/// What every report shows of a case: its cause; the notes, blamed ranks first and equal ones
/// once; what the other ranks did; earlier attempts; how to repeat it. Empty for a plain pass,
/// unless it is quarantined.
std::vector<Remark> case_remarks(const CaseResult& result);

/// The remarks as plain text.
std::string case_message(const CaseResult& result);

/// The same for one rank. `result` must have been through `bounded`.
std::string case_message(const RankResult& result);

/// Why a case was skipped or did not run, without what differs between cases with one reason.
std::string reason_of(const CaseResult& result);

/// "timed out" for `timed_out`.
std::string in_words(Outcome outcome);

/// `text` with `margin` in front of each line but the first.
std::string hanging(const std::string& text, const std::string& margin);

}  // namespace muster
