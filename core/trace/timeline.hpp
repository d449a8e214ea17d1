#pragma once

// What one process did on its GPUs, whichever tool saw it.

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace muster::tracing {

/// Since the epoch, or a span of time.
using Nanoseconds = std::int64_t;

/// An interned string, since a trace has millions of kernels with long, equal names.
class Name {
 public:
  Name(std::string_view text = {});
  const std::string& text() const { return *text_; }
  bool operator==(const Name&) const = default;
  /// An order for map keys. It is not alphabetical.
  auto operator<=>(const Name&) const = default;

 private:
  const std::string* text_;
};

/// A symbol that is not a mangled C++ name is returned unchanged.
std::string demangled(const std::string& symbol);

inline constexpr int no_range = -1;

struct Operation {
  enum class Kind { kernel, copy, fill };
  Kind kind = Kind::kernel;
  Name name;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  int device = 0;
  std::int64_t stream = 0;
  std::int64_t launch = 0;  ///< the call that queued it; equal for all of one graph's launch
  std::int64_t node = 0;    ///< in its graph; 0 outside any
  std::array<int, 3> grid{};
  std::array<int, 3> block{};
  std::int64_t bytes = 0;  ///< copied or filled; for a kernel, a block's shared memory
  int range = no_range;    ///< the innermost that was open where it was queued
  Nanoseconds queued = 0;  ///< when that was; its start, if the call is not known

  bool is_kernel() const { return kind == Kind::kernel; }
};

/// An NVTX range, on the host.
struct Range {
  Name name;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  std::int64_t thread = 0;
  int parent = no_range;  ///< always before it in the list
};

struct MemoryChange {
  Nanoseconds time = 0;
  int device = 0;
  std::int64_t bytes = 0;  ///< negative when freed
};

/// A call that queued GPU work.
struct LaunchCall {
  std::int64_t id = 0;
  Nanoseconds time = 0;
  std::int64_t thread = 0;
};

struct Timeline {
  int rank = 0;
  std::int64_t process = 0;
  std::vector<Operation> operations;  ///< in the order in which they were queued
  std::vector<Range> ranges;
  std::vector<MemoryChange> memory;  ///< by time
  std::string flaw;                  ///< why it is not whole, as "was cut short"; empty if it is
};

/// Puts what a reader has gathered in order, nests the ranges, and gives each operation its range.
void arrange(Timeline& timeline, const std::vector<LaunchCall>& calls);

/// For times, ids and sizes from a file: within this, sums of two cannot overflow.
inline bool is_sane(std::int64_t value) { return value >= 0 && value < std::int64_t{1} << 62; }

/// As "Host to device", for the number that both CUPTI and nsys give the direction.
std::string copy_name(std::int64_t direction);

}  // namespace muster::tracing
