#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace muster {

/// Cuts output that arrives in pieces into lines, and drops what a line has past `longest` bytes.
class LineCutter {
 public:
  explicit LineCutter(std::size_t longest) : longest_(longest) {}

  /// Calls `take` with each line that these bytes complete, without its line feed.
  void feed(std::string_view bytes, const auto& take) {
    while (!bytes.empty()) {
      const std::size_t end = bytes.find('\n');
      partial_ += bytes.substr(0, std::min(end, longest_ - partial_.size()));
      if (end == std::string_view::npos) break;
      take(std::exchange(partial_, {}));
      bytes.remove_prefix(end + 1);
    }
  }

 private:
  std::size_t longest_;
  std::string partial_;
};

}  // namespace muster
