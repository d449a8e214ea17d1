// Gives every seed to its target. Those named refused-* must be refused, and all others accepted.
// usage: fuzz_seeds SEEDS

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include "tests/fuzz/targets.hpp"

namespace {

namespace fs = std::filesystem;
using Target = bool (*)(std::string_view);

bool replay(Target target, const fs::path& seed) {
  std::ostringstream bytes;
  bytes << std::ifstream(seed, std::ios::binary).rdbuf();
  try {
    muster::fuzz::require(target(bytes.str()) != seed.filename().string().starts_with("refused-"),
                          "a seed is refused if and only if its name says so");
    return true;
  } catch (const std::exception& error) {
    std::printf("%s: %s\n", seed.c_str(), error.what());
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace muster::fuzz;
  if (argc != 2) return 2;
  int passed = 0;
  int failed = 0;
  for (const auto& [name, target] :
       {std::pair("baseline", &baseline), std::pair("journal", &journal),
        std::pair("junit", &junit), std::pair("protocol", &protocol),
        std::pair("topology", &topology)}) {
    for (const fs::path& seed : fs::directory_iterator(fs::path(argv[1]) / name)) {
      ++(replay(target, seed) ? passed : failed);
    }
  }
  std::printf("%d seeds passed, %d failed\n", passed, failed);
  return passed > 0 && failed == 0 ? 0 : 1;
}
