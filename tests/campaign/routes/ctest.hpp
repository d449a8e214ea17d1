#pragma once

// Runs the real ctest on the entries that muster_discover_tests made in the project in entries/.

#include <string>

#include "tests/campaign/routes/damage.hpp"
#include "tests/campaign/routes/workspace.hpp"

namespace muster::campaign {

/// What makes the late tests exist for the entries.
enum class LateSource {
  properties,     ///< their ENVIRONMENT and WORKING_DIRECTORY, which discovery can use too
  fixture,        ///< an entry that they require
  earlier_entry,  ///< an entry that only happens to run first
};

struct CtestForm {
  std::string per;  ///< SUITE, TEST or BINARY
  LateSource late_source = LateSource::properties;
};

CtestForm draw_ctest_form(Random& random);

struct CtestResult {
  int exit_code = 0;
  bool refused_late_test = false;
};

CtestResult run_ctest(Workspace& workspace, const CtestForm& form,
                      const std::filesystem::path& output_root, Variables variables);

/// The entries' folders. They are renamed by their entries, so that a seed picks the same one
/// again.
Paths entry_folders(const std::filesystem::path& output_root);

}  // namespace muster::campaign
