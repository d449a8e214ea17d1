#pragma once

#include <map>
#include <ostream>
#include <string>

#include "tests/campaign/routes/trial.hpp"

namespace muster::campaign {

const char* name_of(RouteFlaw flaw);

/// Counts trials by route, by damage and by flaw.
class Tally {
 public:
  void add(const RouteTrial& trial);
  void print(std::ostream& out) const;
  int flawed() const { return all_.flawed; }

 private:
  struct Row {
    int trials = 0;
    int direct_red = 0;
    int green = 0;
    int flawed = 0;
  };

  std::map<std::string, Row> by_route_;
  std::map<std::string, Row> by_damage_;
  Row all_;
  std::map<RouteFlaw, int> by_flaw_;
};

}  // namespace muster::campaign
