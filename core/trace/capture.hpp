#pragma once

// The tracer's file: a heading, then a record on each line, so that a process which dies leaves
// all that it had written. A record is a word, whole numbers, and for some a text to the line's
// end:
//
//   process RANK PID
//   kernel  START END DEVICE STREAM LAUNCH NODE BYTES GRID_X _Y _Z BLOCK_X _Y _Z SYMBOL
//   copy    START END DEVICE STREAM LAUNCH NODE BYTES DIRECTION
//   fill    START END DEVICE STREAM LAUNCH NODE BYTES
//   launch  ID TIME THREAD
//   open    ID TIME THREAD NAME       close ID TIME
//   take    TIME DEVICE BYTES         free  TIME DEVICE BYTES
//   lost    COUNT                     error TEXT
//   end

#include <cstdint>
#include <initializer_list>
#include <istream>
#include <string>
#include <string_view>

#include "core/trace/timeline.hpp"

namespace muster::tracing {

inline constexpr std::string_view capture_word = "muster-trace ";
inline constexpr int capture_format = 1;

/// The first line, and the `process` record.
std::string capture_heading(int rank, int process);

void add_record(std::string& lines, std::string_view word,
                std::initializer_list<std::uint64_t> numbers, std::string_view text = {});

/// Throws UsageError, which names `origin` and the line. A torn last line just sets `flaw`.
Timeline read_capture(std::istream& lines, const std::string& origin);

}  // namespace muster::tracing
