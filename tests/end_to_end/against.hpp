#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {

/// Builds whose times are scripted. No verdict on them depends on a clock.
class Against : public MusterRun {
 protected:
  /// See subjects/scripted.cpp.
  void build(const std::string& path, const std::string& script) const {
    std::filesystem::create_directories((dir / path).parent_path());
    std::filesystem::copy_file(program("scripted"), dir / path,
                               std::filesystem::copy_options::skip_existing);
    write(path + ".script", script);
  }

  void build_library(const std::string& path, int result, const std::string& option = "-g") {
    std::filesystem::create_directories((dir / path).parent_path());
    write("kernel.cpp", "int work() { return " + std::to_string(result) + "; }");
    ASSERT_EQ(call({COMPILER, "-shared", "-fPIC", option, "kernel.cpp", "-o", path}), 0);
  }

  int against(const std::string& old_script, const std::string& new_script,
              const Words& options = {}) {
    build("old", old_script);
    build("new", new_script);
    Words words = {"new", "--against", "old", "-n1", "-o", out};
    words.insert(words.end(), options.begin(), options.end());
    return muster("run", words);
  }

  nlohmann::json measurement(const std::string& name) const {
    const auto result = nlohmann::json::parse(contents(out / "result.json"));
    for (const auto& test : result.at("tests")) {
      for (const auto& one : test.at("measurements")) {
        if (one.at("name") == name) return one;
      }
    }
    throw std::runtime_error("nothing measured " + name);
  }

  std::string kind(const std::string& name) const {
    return measurement(name).at("standing").at("kind");
  }
  double change(const std::string& name) const {
    return measurement(name).at("standing").at("change");
  }
};

}  // namespace muster::testing_support
