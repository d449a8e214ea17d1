#pragma once

#include <string>
#include <string_view>

#include "core/text/lines.hpp"

namespace muster {

/// Picks what --gtest_list_tests prints out of a program's output. It serves where no list is
/// written to --gtest_output: before GoogleTest 1.8.1, or where main sets that flag itself.
class PrintedList {
 public:
  /// Takes bytes as they come, cut anywhere.
  void feed(std::string_view bytes);

  /// As GoogleTest would have written it. Empty if it has no test, or one without a suite.
  std::string as_xml() const;

 private:
  void take_line(std::string_view line);

  LineCutter lines_{1 << 16};
  std::string suite_;
  std::string xml_;
  bool is_broken_ = false;
};

}  // namespace muster
