#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/launch/child.hpp"
#include "harness/launch/printed_list.hpp"

namespace muster {

struct Captured {
  std::optional<event::Exited> exit;  ///< none if it ran past its limit
  std::string output;                 ///< the end of stdout and stderr
  std::string channel;                ///< all that it wrote to descriptor 3
  PrintedList printed_list;

  void add_output(std::string_view bytes);
  /// The list that it wrote to `file`, or else, if it ended well, the one that it printed.
  std::string list_of_tests(const std::string& file) const {
    return file.empty() && succeeded() ? printed_list.as_xml() : file;
  }
  bool succeeded() const { return exit && exit->code == 0 && exit->signal == 0; }

  /// As "exited with code 1", followed by the output.
  std::string describe(Seconds limit) const;
};

/// Runs a command to its end. A limit of 0 is none.
Captured capture(std::vector<std::string> command, Environment environment, Seconds limit);

}  // namespace muster
