#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/model/machine.hpp"
#include "core/text/phrases.hpp"

namespace muster {

inline std::string indices(const Machine& machine) {
  std::vector<std::string> parts;
  parts.reserve(machine.gpus.size());
  for (const Gpu& gpu : machine.gpus) parts.push_back(std::to_string(gpu.index));
  return join(parts, " ");
}

/// The pairs with this kind of link, by index, as "0-1 2-3". Checks the shape of `links` too.
inline std::string linked(const Machine& machine, bool Link::*kind = &Link::nvlink) {
  std::vector<std::string> pairs;
  EXPECT_EQ(machine.links.size(), machine.gpus.size());
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    EXPECT_EQ(machine.links.at(a).size(), machine.gpus.size());
    EXPECT_FALSE(machine.links[a].at(a).*kind);
    for (std::size_t b = a + 1; b < machine.gpus.size(); ++b) {
      EXPECT_EQ(machine.links[a].at(b).*kind, machine.links.at(b).at(a).*kind);
      if (!(machine.links[a][b].*kind)) continue;
      pairs.push_back(std::to_string(machine.gpus[a].index) + "-" +
                      std::to_string(machine.gpus[b].index));
    }
  }
  return join(pairs, " ");
}

/// The message of the `Error` that `action` throws.
template <typename Error, typename Action>
std::string case_message(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace muster
