#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace muster {

/// Runs these earlier tests, in this order, before the failing one. Returns whether it fails.
using FailsAfter = std::function<bool(const std::vector<std::string>& tests)>;

/// The tests among `earlier` that the failure needs, given that it happens after all of them and
/// not after none. Each costs about log2(N) + 1 tries: a search for the shortest run of tests that
/// still fails finds the last one that is needed. The result has been seen to fail.
inline std::vector<std::string> needed_tests(const std::vector<std::string>& earlier,
                                             const FailsAfter& fails_after) {
  std::vector<std::string> needed;
  const auto fails_with_first = [&](std::size_t count) {
    std::vector<std::string> tests(earlier.begin(),
                                   earlier.begin() + static_cast<std::ptrdiff_t>(count));
    tests.insert(tests.end(), needed.begin(), needed.end());
    return fails_after(tests);
  };
  for (std::size_t enough = earlier.size(); enough > 0;) {
    for (std::size_t too_few = 0; enough - too_few > 1;) {
      const std::size_t middle = (too_few + enough) / 2;
      (fails_with_first(middle) ? enough : too_few) = middle;
    }
    needed.insert(needed.begin(), earlier[--enough]);
    if (enough > 0 && fails_with_first(0)) break;
  }
  return needed;
}

}  // namespace muster
