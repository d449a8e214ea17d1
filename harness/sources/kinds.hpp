#pragma once

// The kinds of program that muster runs. All other code asks for a kind's traits, not for the kind.

#include <memory>

#include "harness/sources/source.hpp"

namespace muster {

struct KindTraits {
  const char* subcommand;  ///< that runs it; null if it starts the runner itself
  /// It has muster's library: it connects, waits for orders, declares needs and measures.
  bool is_linked;
  /// A GoogleTest binary: it is named by its path, lists its tests, and takes GoogleTest's flags.
  bool is_test_binary;
  bool is_one_test;  ///< its whole life is one test, and its exit code the result
  /// It runs the tests that it is told by name, and its own means of waiting hide from the runner.
  bool is_python;
  /// Gives its tests, where that needs no process.
  Listing (*list)(const std::string& program, const std::vector<std::string>& arguments);
  std::unique_ptr<Source> (*make_source)(const SourceSetup& setup);
};

const KindTraits& traits_of(ProgramKind kind);

Program program_for(const Listing& listing, const Assignment& assignment);

}  // namespace muster
