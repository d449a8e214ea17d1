#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/text/filter.hpp"

namespace muster {

/// The tests whose failures do not fail the run yet.
class Quarantine {
 public:
  Quarantine() = default;

  /// Reads lines of "FILTER until YYYY-MM-DD", each of which holds to the end of that day. Throws
  /// UsageError, naming `origin` and the line.
  Quarantine(std::string_view text, const std::string& origin, const std::string& today);

  /// The last date of the lines that cover this test; empty if none does. With `by_name`, a
  /// filter does not count.
  std::string date_for(const std::string& test, bool by_name = false) const;

  /// A sentence for each line whose date has passed.
  const std::vector<std::string>& expired() const { return expired_; }

 private:
  struct Line {
    std::string text;
    Filter filter;
    std::string date;
  };

  std::vector<Line> lines_;
  std::vector<std::string> expired_;
};

/// As of today, in UTC. Throws UsageError.
Quarantine read_quarantine(const std::string& path);

}  // namespace muster
