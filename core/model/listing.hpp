#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/needs.hpp"

namespace muster {

struct ListedTest {
  std::string suite;  ///< as GoogleTest names it: "Prefix/Suite/0". Empty for pytest
  std::string test;   ///< "Test/param", or pytest's node id
  bool typed = false;
  std::string file;
  int line = 0;
  std::vector<Need> needs;  ///< those of pytest's markers
  /// It stands for a file whose tests could not be listed, so no filter or label leaves it out.
  bool is_error = false;
  std::vector<int> lacking;  ///< not sent: the ranks of a plain binary that did not list it

  std::string name() const { return suite.empty() ? test : suite + "." + test; }
  /// What ctest makes one entry of: its suite, or its file of Python.
  std::string section() const { return suite.empty() ? test.substr(0, test.find("::")) : suite; }
};

/// The one test that a command is.
ListedTest test_of_command(const std::string& program);

/// The entry for a binary whose tests could not be listed.
inline constexpr const char* listing_entry = "Process.listing";

/// A filter for all the tests of its section.
std::string pattern_for_section(const ListedTest& test);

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
  pytest,
};
constexpr ProgramKind last_of(ProgramKind /*any*/) { return ProgramKind::pytest; }

/// In a listing's `versions`. It would set its global environments up anew in each round.
inline constexpr std::pair<const char*, const char*> googletest_without_rounds = {"GoogleTest",
                                                                                  "1.11"};

/// What a binary holds.
struct Listing {
  std::vector<ListedTest> tests;
  std::vector<Declaration> declarations;
  std::string default_filter = "*";  ///< what its main left in GoogleTest's flag
  Properties versions;               ///< of the libraries that it runs with
  /// pytest lists only what its arguments select. These say how the names begin that it searched
  /// for, and which of those it left out: by name, or by a beginning that ends in "::" or "/".
  std::optional<std::vector<std::string>> searched;
  std::vector<std::string> left_out;
  std::int32_t max_failures = 0;           ///< its -x or --maxfail
  ProgramKind kind = ProgramKind::linked;  ///< not sent: the runner finds it out
  int listed_by = 0;  ///< not sent: the size of the world that listed it, if one did

  /// Whether it would hold a test of this name, if there were one.
  bool would_hold(const std::string& name) const;
};

/// Each test's needs, in the listing's order: `base`, then its suite's, then those of matching
/// filters, then its own. Throws UsageError for needs that no world size can meet and, if the
/// listing has all of its binary's tests, for a declaration that names none.
std::vector<Needs> resolve_needs(const Listing& listing, const std::vector<Need>& base,
                                 bool is_whole = true);

}  // namespace muster
