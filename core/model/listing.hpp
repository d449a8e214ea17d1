#pragma once

#include <string>
#include <vector>

#include "core/model/needs.hpp"

namespace muster {

struct ListedTest {
  std::string suite;  ///< as GoogleTest names it: "Prefix/Suite/0"
  std::string test;   ///< "Test/param"
  bool typed = false;
  std::string file;
  int line = 0;

  std::string name() const { return suite + "." + test; }
};

/// One MUSTER_NEEDS or MUSTER_NEEDS_MATCHING.
struct Declaration {
  std::string target;  ///< "Suite", "Suite, Test", or a filter
  bool is_filter = false;
  std::string file;
  int line = 0;
  std::vector<Need> needs;
};

/// How much a program knows of muster. harness/sources/kinds.cpp has the traits of each.
enum class ProgramKind {
  linked,
  plain,    ///< a GoogleTest binary that is not linked with it
  command,  ///< anything else, which counts as one test
};
constexpr ProgramKind last_of(ProgramKind /*any*/) { return ProgramKind::command; }

/// What a binary holds.
struct Listing {
  std::vector<ListedTest> tests;
  std::vector<Declaration> declarations;
  std::string default_filter = "*";        ///< what its main left in GoogleTest's flag
  Properties versions;                     ///< of the libraries that it runs with
  ProgramKind kind = ProgramKind::linked;  ///< not sent: the runner finds it out
};

/// Each test's needs, in the listing's order: `base`, then its suite's, then those of matching
/// filters, then its own. Throws UsageError for needs that no world size can meet and, if the
/// listing has all of its binary's tests, for a declaration that names none.
std::vector<Needs> resolve_needs(const Listing& listing, const std::vector<Need>& base,
                                 bool is_whole = true);

}  // namespace muster
