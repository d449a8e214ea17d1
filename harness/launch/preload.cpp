#include "harness/launch/preload.hpp"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/child.hpp"
#include "harness/launch/own_libraries.hpp"

namespace muster {
namespace {

std::string find_preloaded_library(const std::string& name) {
  namespace fs = std::filesystem;
  const fs::path file = own_library(name);
  static std::map<std::string, Descriptor> all_opened;
  Descriptor& opened = all_opened[name];
  if (!opened) opened = Descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened) {
    throw MachineError("cannot open " + file.string() + " on " + host_name() +
                       ". Install muster whole, or give --no-preload to run without stacks and "
                       "without the checks of NCCL and MPI");
  }
  // LD_PRELOAD has no way to quote these.
  if (file.string().find_first_of(" :$") == std::string::npos) return file;
  return fs::canonical("/proc/self") / "fd" / std::to_string(opened.get());
}

}  // namespace

void add_preloaded_library(Environment& environment) {
  const std::string library = find_preloaded_library(
      protocol::preload_library +
      std::string(environment.contains(shake::variable) ? "_shake.so" : ".so"));
  std::string& preloaded = environment["LD_PRELOAD"];
  std::replace(preloaded.begin(), preloaded.end(), ' ', ':');
  std::vector<std::string> libraries = split(preloaded, ':');
  // Two copies, as where one muster runs under another, would record each call twice.
  std::erase_if(libraries, [](const std::string& other) {
    return other.empty() ||
           std::filesystem::path(other).filename().string().starts_with(protocol::preload_library);
  });
  libraries.push_back(library);
  preloaded = join(libraries, ":");
  // AddressSanitizer insists on coming first, for the sake of malloc, which the library leaves
  // alone.
  std::string& asan = environment["ASAN_OPTIONS"];
  asan = "verify_asan_link_order=0" + (asan.empty() ? "" : ":" + asan);
}

bool has_preloaded_library(int pid) {
  std::ifstream maps("/proc/" + std::to_string(pid) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(protocol::preload_library) != std::string::npos) return true;
  }
  return false;
}

std::vector<Descendant> descendants_of(const std::vector<int>& ancestors) {
  std::multimap<int, int> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto child = parse_number<int>(entry.path().filename().string());
    const auto parent = child ? parse_number<int>(process_status(*child, "PPid")) : std::nullopt;
    if (parent && *parent > 0) children.emplace(*parent, *child);
  }
  std::vector<Descendant> found;
  found.reserve(ancestors.size());
  for (const int pid : ancestors) found.push_back({pid});
  for (std::size_t at = 0; at < found.size(); ++at) {
    while (const auto child = children.extract(found[at].pid)) {
      found[at].has_children = true;
      const std::string state = process_status(child.mapped(), "State");
      found.push_back({child.mapped(), process_status(child.mapped(), "Name"), false,
                       state.starts_with('T') || state.starts_with('t')});
    }
  }
  found.erase(found.begin(), found.begin() + std::ssize(ancestors));
  return found;
}

}  // namespace muster
