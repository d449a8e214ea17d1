#include "harness/launch/printed_list.hpp"

#include <algorithm>
#include <cctype>

namespace muster {
namespace {

/// Such a name needs no escaping in XML.
bool is_test_name(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '/' || c > 127;
  });
}

}  // namespace

void PrintedList::feed(std::string_view bytes) {
  lines_.feed(bytes, [this](std::string_view line) { take_line(line); });
}

void PrintedList::take_line(std::string_view line) {
  constexpr std::size_t largest_list = 64 << 20;
  line = line.substr(0, line.find("  # "));
  if (line.ends_with('.') && is_test_name(line.substr(0, line.size() - 1))) {
    suite_ = line.substr(0, line.size() - 1);
  } else if (line.starts_with("  ") && is_test_name(line.substr(2))) {
    is_broken_ = is_broken_ || suite_.empty() || xml_.size() > largest_list;
    if (is_broken_) return;
    xml_ += "<testsuite name='" + suite_ + "'><testcase name='" + std::string(line.substr(2)) +
            "'/></testsuite>";
  }
}

std::string PrintedList::as_xml() const {
  return is_broken_ || xml_.empty() ? "" : "<testsuites>" + xml_ + "</testsuites>";
}

}  // namespace muster
