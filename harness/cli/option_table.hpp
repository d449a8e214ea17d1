#pragma once

#include <functional>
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

/// As "--ranks".
std::string long_name_of(const OptionSpec& spec);

/// Notes the option as given, too. Throws UsageError.
void apply_option(const OptionSpec& spec, Options& options, const std::string& value);

/// Calls `read`. Any labels and allowed skips that it gives replace those from before.
void read_over(Options& options, const std::function<void()>& read);

std::vector<OptionSpec> with_profile_options(std::vector<OptionSpec> table);

}  // namespace muster
