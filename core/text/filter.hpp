#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace muster {

/// A GoogleTest filter: "positive:patterns-negative:patterns", with * and ? as wildcards.
class Filter {
 public:
  explicit Filter(std::string_view text);

  bool matches(const std::string& name) const;

 private:
  struct Patterns {
    std::unordered_set<std::string> exact;
    std::vector<std::string> wild;
    explicit Patterns(std::string_view text);
    bool match(const std::string& name) const;
  };

  Patterns positive_;
  Patterns negative_;
};

/// A pattern that selects this test. A filter cannot spell ':' or '-', so those become '?'.
std::string pattern_for(std::string name);

/// Whether GoogleTest takes the test with this full name as disabled.
bool is_disabled(std::string_view name);

}  // namespace muster
