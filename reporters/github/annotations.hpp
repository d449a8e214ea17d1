#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "core/model/report.hpp"

namespace muster {

/// GitHub keeps this many errors of a step, and as many warnings.
inline constexpr std::size_t max_annotations = 10;

/// A file of the repository.
struct SourceFile {
  std::string path;     ///< from the repository's root
  bool exists = false;  ///< false if only its name says that it belongs there
};

/// Finds a file as a test named it. Nothing if it lies outside the repository.
using Locator = std::function<std::optional<SourceFile>(const std::string&)>;

/// The workflow commands that mark each failure as an error and each flaky test as a warning, on
/// its line where one is known.
std::string annotations(const Report& report, const Locator& locate);

}  // namespace muster
