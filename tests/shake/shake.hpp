#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {

class Shake : public MusterRun {
 protected:
  Shake() { env["LD_LIBRARY_PATH"] = DRIVER_FOLDER; }

  /// Null if the test was not shaken.
  nlohmann::json shaken(const std::string& name) const {
    const auto result = nlohmann::json::parse(contents(out / "result.json"));
    for (const auto& test : result.at("tests")) {
      if (test.at("name") == name) return test.value("shaken", nlohmann::json());
    }
    throw std::out_of_range("there is no test " + name);
  }
  Words listed(const std::string& name, const char* field) const { return shaken(name).at(field); }

  /// The line of lucky.cpp that holds this text, where the build can tell lines.
  static std::string line_of(const std::string& text) {
    const std::string source = contents(PROJECT_FOLDER "/tests/shake/lucky.cpp");
    const auto line = std::count(source.begin(), source.begin() + source.find(text), '\n') + 1;
#ifdef MUSTER_HAS_LIBBACKTRACE
    return "lucky.cpp:" + std::to_string(line);
#else
    return line > 0 ? "TestBody in lucky" : "";
#endif
  }
};

}  // namespace muster::testing_support
