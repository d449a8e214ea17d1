#pragma once

#include <filesystem>
#include <string>

#include "tests/end_to_end/against.hpp"

namespace muster::testing_support {

/// Projects in `old` and `new`, each with its build folder.
class AgainstUnderCtest : public Against {
 protected:
  void configure(const std::string& side, const std::string& calls) {
    build(side + "/build/kept", "Kept.k:x=100");
    build(side + "/build/other", side == "old" ? "Other.o:y=100 Unit.u:" : "Unit.u:");
    std::string text =
        "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\n"
        "include([[" PROJECT_FOLDER
        "/cmake/MusterDiscoverTests.cmake]])\n"
        "add_executable(muster::runner IMPORTED)\n"
        "set_property(TARGET muster::runner PROPERTY IMPORTED_LOCATION [[" +
        program("muster") + "]])\n";
    write(side + "/CMakeLists.txt", text + R"(foreach(name kept other)
  add_executable(${name} IMPORTED)
  set_property(TARGET ${name} PROPERTY IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/${name})
endforeach()
add_subdirectory(tests)
)");
    std::filesystem::create_directories(dir / side / "tests");
    write(side + "/tests/CMakeLists.txt",
          "enable_testing()\nmuster_discover_tests(kept)\n" + calls);
    ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "-S", side, "-B", side + "/build"}), 0);
  }

  bool passes(const std::string& old, const std::string& flags = "", Words for_ctest = {}) {
    env["MUSTER_FLAGS"] = "-n1 --against " + (dir / old).string() + " " + flags;
    for_ctest.insert(for_ctest.begin(),
                     {CTEST_PROGRAM, "--test-dir", "new/build/tests", "--output-on-failure"});
    return call(for_ctest) == 0;
  }
};

inline std::string call_for(const std::string& filter, const std::string& more = "") {
  return "muster_discover_tests(other EXTRA_ARGS --gtest_filter=" + filter + " " + more + ")\n";
}

}  // namespace muster::testing_support
