#include "reporters/console/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstddef>

#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

int width_of(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// A line that wraps cannot be erased, so anything beyond ASCII counts as two columns.
std::string_view cut_to(int columns, std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (continues_utf8(line[i])) continue;
    columns -= static_cast<unsigned char>(line[i]) < 0x80 ? 1 : 2;
    if (columns < 0) return line.substr(0, i);
  }
  return line;
}

}  // namespace

Terminal::Terminal(int fd)
    : fd_(fd),
      has_status_(isatty(fd) == 1 && variable("TERM") != "dumb"),
      colour_(has_status_ && variable("NO_COLOR").value_or("").empty()) {}

Terminal::~Terminal() { print(""); }

void Terminal::disable_status() {
  print("");
  has_status_ = false;
}

std::string Terminal::paint(Colour colour, const std::string& text) const {
  if (!colour_) return text;
  return "\x1b[" + std::to_string(static_cast<int>(colour)) + "m" + text + "\x1b[0m";
}

void Terminal::print(std::string_view lines) {
  write_all(fd_, std::string(status_.empty() ? "" : erase_line).append(lines));
  status_.clear();
}

void Terminal::set_status(std::string_view line) {
  if (!has_status_) return;
  line = cut_to(width_of(fd_) - 1, line);
  if (line == status_) return;
  status_ = line;
  write_all(fd_, std::string(erase_line) + status_);
}

}  // namespace muster
