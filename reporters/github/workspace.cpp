#include "reporters/github/workspace.hpp"

#include <system_error>
#include <vector>

namespace muster {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? path.lexically_normal() : real;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<SourceFile> within(const fs::path& root, const fs::path& file) {
  const fs::path relative = resolved(file).lexically_relative(root);
  if (relative.empty() || *relative.begin() == ".." || relative == ".") return std::nullopt;
  return SourceFile{relative.string(), is_file(file)};
}

std::vector<fs::path> readings_of(const fs::path& name, const fs::path& root, fs::path directory) {
  if (name.is_absolute() && is_file(name)) return {name};
  std::vector<fs::path> readings;
  if (name.is_relative()) {
    for (; directory.has_relative_path(); directory = directory.parent_path()) {
      readings.push_back(directory / name);
    }
    // Without any leading "..", which climbs out of a build folder that is unknown here.
    readings.push_back(root / ("/" / name).lexically_normal().relative_path());
    return readings;
  }
  const std::string text = name.lexically_normal();
  for (std::size_t slash = 0; slash != std::string::npos; slash = text.find('/', slash + 1)) {
    readings.push_back(root / text.substr(slash + 1));
  }
  return readings;
}

}  // namespace

std::optional<SourceFile> find_in_workspace(const fs::path& workspace, const fs::path& directory,
                                            const std::string& name) {
  const fs::path root = resolved(workspace);
  for (const fs::path& reading : readings_of(name, root, directory)) {
    if (!is_file(reading)) continue;
    if (auto file = within(root, reading)) return file;
  }
  // A job that only merges results has no checkout.
  return within(root, root / name);
}

}  // namespace muster
