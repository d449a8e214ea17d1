#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/launch/child.hpp"

namespace muster {

struct Captured {
  std::optional<event::Exited> exit;  ///< none if it ran past its limit
  std::string output;                 ///< the end of stdout and stderr
  std::string channel;                ///< all that it wrote to descriptor 3

  void add_output(std::string_view bytes);
  bool succeeded() const { return exit && exit->code == 0 && exit->signal == 0; }

  /// As "exited with code 1", followed by the output.
  std::string describe(Seconds limit) const;
};

/// Runs a command to its end. A limit of 0 is none.
Captured capture(std::vector<std::string> command, Environment environment, Seconds limit);

}  // namespace muster
