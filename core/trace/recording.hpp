#pragma once

// One rank's values of a data-dependent input, by layer and iteration. The file is lines of text
//
//   muster-recording 1 / name NAME / rank R / world_size N / element TYPE BYTES / shape 256x4 /
//   layer L ITERATIONS, for each layer / data
//
// then each layer's iterations in that order, then the FNV-1a hash of all that, as 20 digits.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster::tracing {

inline constexpr int recording_format = 1;

/// What the collecting and the replaying run must agree on.
struct InputKind {
  std::string name;
  int rank = 0;
  int world_size = 1;
  std::string element;
  std::size_t element_bytes = 0;
  std::vector<std::size_t> shape;

  /// Of one layer in one iteration.
  std::size_t bytes() const;
  std::string file_name() const;
};

/// Iterations count from 0, and both ends are included.
struct IterationSpan {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// From "3-7" or "5". Throws UsageError.
IterationSpan read_iteration_span(std::string_view text);

/// Each layer's iterations, one after another.
using LayerValues = std::map<int, std::string>;

std::string write_recording(const InputKind& kind, const LayerValues& values);

/// The chosen iterations, or all, of these layers. Throws UsageError, which names `origin`, for a
/// file that is damaged, is of another kind, or lacks one of them.
LayerValues read_recording(std::string_view file, const std::string& origin, const InputKind& kind,
                           const std::vector<int>& layers, std::optional<IterationSpan> iterations);

}  // namespace muster::tracing
