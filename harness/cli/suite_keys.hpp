#pragma once

// What the keys of muster.toml mean. Each function throws UsageError, naming the file, line and
// key.

#include <string>
#include <vector>

#include "harness/cli/suite_file.hpp"
#include "harness/session/options.hpp"

namespace muster {

enum class TableKind { defaults, suite, preset };

/// Applies the keys that are options, as if they stood on a command line.
void apply_keys(const SuiteTable& table, TableKind kind, Options& options);

/// What a suite runs.
struct SuiteProgram {
  std::optional<ProgramKind> kind;     ///< none for test binaries
  std::vector<std::string> operands;   ///< test binaries, a command, or pytest's words
  std::vector<std::string> arguments;  ///< for all of them
};
SuiteProgram program_of(const SuiteTable& suite);

/// The key with this name, or null.
const SuiteKey* key_named(const SuiteTable& table, const std::string& name);

}  // namespace muster
