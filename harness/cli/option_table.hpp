#pragma once

#include <string>
#include <vector>
#include "harness/cli/subcommands.hpp"

namespace muster {

struct OptionSpec {
  OptionSet set;
  const char* names;
  const char* value;  ///< as the help calls it; null for a flag
  const char* help;   ///< null hides it
  bool in_rerun;      ///< a command that repeats a test must have it too
  /// A flag is given "1" or, as --flag=false, "0".
  void (*apply)(Options&, const std::string&);
};

const std::vector<OptionSpec>& option_table();

std::vector<OptionSpec> with_profile_options(std::vector<OptionSpec> table);

}  // namespace muster
