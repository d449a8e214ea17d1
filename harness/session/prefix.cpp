#include <filesystem>

#include "core/model/error.hpp"
#include "harness/launch/child.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"

namespace muster {

int print_prefix(const Options& /*options*/) {
  namespace fs = std::filesystem;
  const fs::path runner = fs::read_symlink(own_executable());
  const fs::path package = runner.parent_path() / MUSTER_PACKAGE_FOLDER / "muster-config.cmake";
  if (!fs::exists(package)) {
    throw UsageError(runner.string() + " is not part of an installation: there is no " +
                     package.lexically_normal().string() + ". Run cmake --install first");
  }
  print(fs::canonical(runner.parent_path() / MUSTER_PREFIX_FOLDER).string() + "\n");
  return 0;
}

}  // namespace muster
