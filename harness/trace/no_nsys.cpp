// Takes the place of nsys.cpp where SQLite is missing.

#include "core/model/error.hpp"
#include "harness/trace/load.hpp"

namespace muster::tracing {

bool can_read_nsys() { return false; }

Timelines read_nsys(const std::filesystem::path& file) {
  throw UsageError("cannot read " + file.string() +
                   ": muster was built without SQLite. Install libsqlite3-dev, and build it again");
}

}  // namespace muster::tracing
