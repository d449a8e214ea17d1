#include "tests/campaign/injection.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace muster::campaign {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

const Fault* fault_of(const std::string& subject) {
  for (const Fault& fault : scenario().faults) {
    if (fault.subject == subject) return &fault;
  }
  return nullptr;
}

/// The process that lists the tests has no rank.
bool is_mine(const Fault& fault) {
  const std::string rank = setting("RANK");
  return !rank.empty() &&
         std::binary_search(fault.ranks.begin(), fault.ranks.end(), std::stoi(rank));
}

bool has_late_tests() {
  const std::string world_size = setting("WORLD_SIZE");
  return !world_size.empty() && world_size != "1" &&
         std::filesystem::exists(setting(late_variable));
}

}  // namespace

std::uint64_t scenario_seed() { return std::strtoull(setting(seed_variable).c_str(), nullptr, 10); }

const Scenario& scenario() {
  static const auto* const drawn =
      new Scenario(setting(small_variable).empty()
                       ? draw_scenario(scenario_seed(),
                                       static_cast<Build>(std::stoi("0" + setting(build_variable))))
                       : draw_small_scenario(scenario_seed()));
  return *drawn;
}

bool exists_here(const Test& test) {
  if (test.late && !has_late_tests()) return false;
  const Fault* fault = fault_of(test.full_name());
  if (fault == nullptr || (fault->kind != Kind::unregistered && fault->kind != Kind::unlisted))
    return true;
  if (is_mine(*fault)) record("fired", fault->subject);
  return is_mine(*fault) == (fault->kind == Kind::unlisted);
}

const Fault* fault_at(Point point, const std::string& subject) {
  const Fault* fault = fault_of(subject);
  return fault != nullptr && fault->point == point && is_mine(*fault) ? fault : nullptr;
}

// Opens the file each time, since a fault may have closed every descriptor.
void record(const std::string& what, const std::string& subject) {
  const std::string line = what + " " + subject + " " + setting("RANK") + "\n";
  const int file = ::open(setting(record_variable).c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (::write(file, line.data(), line.size()) != std::ssize(line)) std::abort();
  ::close(file);
}

}  // namespace muster::campaign
