#pragma once

#include <string>
#include <string_view>

namespace muster {

enum class Colour { bold = 1, faint = 2, red = 31, green = 32, yellow = 33 };

/// Prints lines and, on a terminal, one status line below them. Ignores write errors, so that a run
/// that is piped into `head` still finishes.
class Terminal {
 public:
  explicit Terminal(int fd);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  void force_colour(bool on) { colour_ = on; }
  void disable_status();
  bool has_status() const { return has_status_; }

  std::string paint(Colour colour, const std::string& text) const;

  /// Whole lines. They take the place of the status line until it is next set.
  void print(std::string_view lines);

  /// A printable line, which is cut to the terminal's width.
  void set_status(std::string_view line);

 private:
  int fd_;
  bool has_status_;
  bool colour_;
  std::string status_;  ///< on the screen now
};

}  // namespace muster
