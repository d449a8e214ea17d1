#include "harness/launch/limits.hpp"

#include <sys/resource.h>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {

void allow_descriptors_for(int ranks, std::size_t more) {
  const rlim_t wanted = 4 * static_cast<rlim_t>(ranks) + more + 32;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = wanted;
  if (::setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    throw MachineError(counted(ranks, "rank") + " need " + std::to_string(wanted) +
                       " open files, and the limit is " + std::to_string(limit.rlim_max) +
                       ". Raise it with ulimit -Hn");
  }
}

}  // namespace muster
