#include "harness/profile/installed.hpp"

#include <glob.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "core/trace/variables.hpp"
#include "harness/launch/capture.hpp"
#include "harness/launch/own_libraries.hpp"
#include "harness/trace/load.hpp"

namespace muster::profile {
namespace {

namespace fs = std::filesystem;

struct ToolSpec {
  const char* name;
  const char* product;
  Release oldest;
  std::vector<std::string> places;  ///< patterns, for when it is not on PATH
};

ToolSpec spec_of(const std::string& tool) {
  const std::string cuda = variable("CUDA_HOME").value_or("/usr/local/cuda");
  if (tool == "sanitizer")
    return {"compute-sanitizer", "the CUDA toolkit", {2022, 1}, {cuda + "/bin/compute-sanitizer"}};
  if (tool == "ncu")
    return {"ncu",
            "Nsight Compute",
            {2023, 3},
            {cuda + "/bin/ncu", "/opt/nvidia/nsight-compute/*/ncu"}};
  utsname host{};
  ::uname(&host);
  return {"nsys", "Nsight Systems", {2023, 1}, nsys_places(cuda, host.machine)};
}

std::optional<std::string> newest_match(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  if (paths.empty()) return std::nullopt;
  return find_program(*std::max_element(
      paths.begin(), paths.end(),
      [](const auto& a, const auto& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; }));
}

std::string locate(const ToolSpec& spec, const std::string& chosen) {
  auto path = find_program(chosen.empty() ? spec.name : chosen);
  if (!path && !chosen.empty()) throw UsageError("--tool-path: cannot find the program " + chosen);
  for (const std::string& place : spec.places) {
    if (!path) path = newest_match(place);
  }
  if (path) return fs::absolute(*path);
  throw UsageError(std::string("cannot find ") + spec.name + ". Install " + spec.product +
                   " and put it on PATH, or give `muster profile` its --tool-path");
}

/// From "Version 2026.1.0.0" or "version 2025.3.1.90".
std::optional<Release> release_in(const std::string& text) {
  constexpr std::string_view mark = "ersion ";
  for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
    const std::string rest = text.substr(at + mark.size());
    const auto parts = split(rest.substr(0, rest.find_first_not_of("0123456789.")), '.');
    if (parts.size() > 1 && parse_number<int>(parts[0]) && parse_number<int>(parts[1]))
      return Release{*parse_number<int>(parts[0]), *parse_number<int>(parts[1])};
  }
  return std::nullopt;
}

std::string find_tracer(const std::string& chosen) {
  const std::string named =
      chosen.empty() ? variable(tracing::tracer_variable).value_or("") : chosen;
  const fs::path place = named.empty() ? own_library(tracer_library) : fs::path(named);
  if (std::error_code ignored; fs::is_regular_file(place, ignored)) return fs::canonical(place);
  throw UsageError("cannot find the tracer, " + place.lexically_normal().string() +
                   ". It is built with muster where the headers of CUPTI 12 or later are found. "
                   "Name it with --tool-path, or use --tool nsys");
}

}  // namespace

std::vector<std::string> nsys_places(const std::string& cuda, const std::string& processor) {
  // An installation may hold programs for other processors too, to profile those from afar.
  const std::string own =
      processor == "aarch64" ? "/target-linux-*armv8/nsys" : "/target-linux-x64/nsys";
  return {cuda + "/bin/nsys", "/opt/nvidia/nsight-systems*/*/bin/nsys",
          "/opt/nvidia/nsight-systems*/*" + own, "/opt/nvidia/nsight-compute/*/host" + own,
          cuda + "/nsight-compute*/host" + own};
}

Installed find_tool(const ProfileOptions& options) {
  if (options.tool == "trace") return {"tracer", find_tracer(options.tool_path)};
  if (options.tool == "nsys" && !tracing::can_read_nsys()) {
    throw UsageError(
        "muster was built without SQLite, and cannot read what nsys writes. Install "
        "libsqlite3-dev and build it again, or use --tool trace");
  }
  const ToolSpec spec = spec_of(options.tool);
  const std::string path = locate(spec, options.tool_path);
  const Seconds limit(60);
  const Captured answer = capture({path, "--version"}, inherited_environment(), limit);
  const auto release = release_in(answer.output);
  if (!answer.succeeded() || !release) {
    throw UsageError(path + " does not tell its version. Repair it, or name another " + spec.name +
                     " with --tool-path. It " + answer.describe(limit));
  }
  const Release oldest = options.lockstep ? Release{2025, 4} : spec.oldest;
  if (*release < oldest) {
    throw UsageError(path + " is of " + release->text() + ", and " +
                     (options.lockstep ? "--lockstep" : "muster") + " needs " + spec.name + " " +
                     oldest.text() + " or later. Install that, and name it with --tool-path");
  }
  return {spec.name, path, *release};
}

}  // namespace muster::profile
