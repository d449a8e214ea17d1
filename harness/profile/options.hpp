#pragma once

#include <optional>
#include <string>
#include <vector>

namespace muster {

struct ProfileOptions {
  std::string tool;
  std::string tool_path;
  std::vector<std::string> tool_arguments;
  bool warm_up = false;
  int iterations = 20;
  bool nccl_logs = false;

  std::string capture_range;  // nsys

  std::string kernel;  // ncu
  int launch_skip = 0;
  int launch_count = 10;
  bool lockstep = false;
  bool kill = false;

  std::string check = "memcheck";  // sanitizer
};

struct AlignOptions {
  std::vector<std::string> marks;
  std::vector<std::string> ranges;
  std::optional<std::string> iteration;
  int warm_up = 0;
  std::optional<std::string> reference_iterations;
  double tolerance = 10;  ///< in percent
  double least_match = 80;
};

}  // namespace muster
