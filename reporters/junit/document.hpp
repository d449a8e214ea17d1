#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"

// A JUnit file as it is laid out, whether for one rank or for all. Every text is printable.

namespace muster {

struct JunitResult {
  Outcome outcome = Outcome::passed;
  bool excused = false;
  std::string type;
  std::string message;
};

struct JunitCase {
  CaseInfo info;
  Seconds duration{};
  JunitResult result;
  std::vector<JunitResult> earlier;
  Properties properties;
};

struct JunitSuite {
  std::string name;
  Properties properties;
  std::vector<JunitCase> cases;
  std::string errors;  ///< for <system-err>
};

/// The case's `name` attribute: without its suite, and with its size if it declared one.
std::string junit_name(const CaseInfo& info);

/// `strict` leaves out what junit-10.xsd does not allow: a case's file, line and properties.
std::string junit_document(const std::vector<JunitSuite>& suites, const std::string& timestamp,
                           bool strict);

}  // namespace muster
