#pragma once

// What --shake asks of the ranks, what they report, and what it concludes.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster::shake {

enum class Kind : std::uint8_t { as_is, streams, ranks, memory, bounds_end, bounds_start, blocks };

struct Range {
  static constexpr int open = std::numeric_limits<int>::max();
  int first = 0;
  int last = open;  ///< `first`, or else `open`

  bool contains(int number) const { return number >= first && number <= last; }
  bool is_single() const { return first == last; }
  bool operator==(const Range&) const = default;
};

/// One way to run a test. Each rank numbers its *items* from 1: the operations on the stream or
/// the rank, the allocations and launches for `memory`, the allocations for bounds, and for
/// `blocks` the launches whose blocks could all be resident.
struct Variation {
  Kind kind = Kind::as_is;
  Range ranks;
  int stream = 0;  ///< from 1, in the order in which the test first queues work on them
  Range items{1};
  int delay_microseconds = 10'000;            ///< for `blocks`, how long a kernel may stand still
  std::vector<std::uint64_t> unfenced_sizes;  ///< of allocations that the test shares by IPC
  bool is_cold = false;                       ///< no run as it is comes first in its processes
  /// The shaker does as much as ever, but harmlessly. A test that fails then has noticed it.
  bool is_sham = false;
  bool is_watched = false;  ///< the report lists operations

  bool delays() const { return kind == Kind::streams || kind == Kind::ranks; }
  bool fences() const { return kind == Kind::bounds_end || kind == Kind::bounds_start; }
  bool operator==(const Variation&) const = default;
};

inline constexpr int longest_delay_microseconds = 1'000'000'000;
/// A delay in a graph holds once for each launch of a graph by the host, and this many times more.
/// Those are for short loops, and for a graph that is the child of several nodes.
inline constexpr int spare_graph_delays = 32;

/// As "1.s1.k4". docs/shaking.md has the syntax.
std::string token_of(const Variation& variation);
std::optional<Variation> variation_of(std::string_view token);

/// Set in every rank under --shake. For a command it holds the token, and is otherwise empty.
inline constexpr const char* variable = "MUSTER_SHAKE";

/// A launch, copy or memset, or for `memory` and bounds what an item fills or fences.
struct Operation {
  std::string name;
  std::string place;  ///< in the test's source, as far as that is known
  std::int32_t stream = 0;
  bool is_chosen = false;  ///< the variation applies to it
  double start = -1;       ///< in seconds since the test began; negative if unknown
  double end = -1;
  std::int32_t rank = 0;  ///< set by the runner
  bool operator==(const Operation&) const = default;
};

/// What one process did in one run of a test.
struct Report {
  std::vector<std::int32_t> streams;  ///< how many operations each had
  std::int32_t captured = 0;          ///< of those, into graphs
  std::int32_t graph_launches = 0;
  std::int32_t allocations = 0;
  std::int32_t items = 0;
  std::int32_t applied = 0;   ///< items that the variation changed
  std::int32_t unfenced = 0;  ///< tensors, and allocations that it should have fenced and could not
  std::vector<std::uint64_t> shared_sizes;
  bool has_peer_access = false;
  bool has_device_graph = false;  ///< which the device may launch
  bool has_small_grid = false;    ///< an item for `blocks`
  bool is_spoiled = false;        ///< fenced memory was shared, which CUDA does not allow
  std::string obstacle;           ///< why the shaker could not act
  std::vector<Operation> operations;
};

/// What became of a test under --shake. It was shaken only if something was `tried`.
struct Record {
  std::vector<std::string> tried;
  std::vector<std::string> left_out;  ///< each with its reason
  std::int32_t unfenced = 0;
  // Of a failure:
  std::string replay;
  std::vector<Operation> as_it_ran;
  std::vector<Operation> as_shaken;

  /// In place of a variation: all that were not tried.
  static constexpr const char* the_rest = "the rest";
  /// Likewise: any variation without the tests before it.
  static constexpr const char* by_itself = "by itself";
  /// The only reason to try nothing that leaves nothing out.
  static constexpr const char* has_no_variation = "it has no variation of these kinds";

  static constexpr const char* beyond_budget = "beyond --shake-budget";

  void leave_out(const std::string& variation, const std::string& why);
  bool needs_earlier_tests() const;
  bool has_streams_beyond_budget() const;
  /// Whether that variation was left out, in whole or in part. One that the test no longer has is
  /// not.
  bool lacks(const std::string& variation) const;
  bool operator==(const Record&) const = default;
};

}  // namespace muster::shake
