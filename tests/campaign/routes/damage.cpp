#include "tests/campaign/routes/damage.hpp"

#include <algorithm>

namespace muster::campaign {

Paths children_of(const std::filesystem::path& folder) {
  std::error_code missing;
  Paths children(std::filesystem::directory_iterator(folder, missing), {});
  std::sort(children.begin(), children.end());
  return children;
}

bool shows_failure(const std::string& junit) {
  return junit.find("<failure") != std::string::npos || junit.find("<error") != std::string::npos;
}

std::filesystem::path pick_other(Paths paths, const std::filesystem::path& target, Random& random) {
  std::erase(paths, target);
  return paths.empty() ? std::filesystem::path() : random.pick(paths);
}

}  // namespace muster::campaign
