#pragma once

// What a verdict expects besides the plan's tests: ranks' reports, runs, shards, baseline entries.

#include <map>
#include <string>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// Something that a verdict expects and cannot account for. It is reported as a case that fails.
struct Gap {
  std::string name;
  std::string cause;
  std::string binary;
  Outcome outcome = Outcome::not_run;
};

CaseResult entry_for(const Gap& gap, int world_size);

/// Subjects, such as "shard 2 of 3", each of which must be found exactly once.
class Checklist {
 public:
  /// `if_missing` is the cause to give if it is never found.
  void expect(const std::string& subject, const std::string& if_missing);
  /// `origin` says where, in case it is found twice.
  void found(const std::string& subject, const std::string& origin = {});

  /// In the order in which they were first named.
  const std::vector<std::string>& subjects() const { return subjects_; }

  /// One for each subject that is missing or doubled, named "(subject)".
  std::vector<Gap> gaps() const;

 private:
  struct Item {
    std::string if_missing;
    std::vector<std::string> origins;
  };
  Item& item(const std::string& subject);

  std::vector<std::string> subjects_;
  std::map<std::string, Item> items_;
};

}  // namespace muster
