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

std::vector<fs::path> candidates_for(const fs::path& name, const fs::path& root,
                                     fs::path directory) {
  if (name.is_absolute() && is_file(name)) return {name};
  std::vector<fs::path> candidates;
  if (name.is_relative()) {
    for (; directory.has_relative_path(); directory = directory.parent_path()) {
      candidates.push_back(directory / name);
    }
    // Without any leading "..", which climbs out of a build folder that is unknown here.
    candidates.push_back(root / ("/" / name).lexically_normal().relative_path());
    return candidates;
  }
  const std::string text = name.lexically_normal();
  for (std::size_t slash = 0; slash != std::string::npos; slash = text.find('/', slash + 1)) {
    candidates.push_back(root / text.substr(slash + 1));
  }
  return candidates;
}

}  // namespace

std::optional<SourceFile> find_in_workspace(const fs::path& workspace, const fs::path& directory,
                                            const std::string& name) {
  const fs::path root = resolved(workspace);
  for (const fs::path& candidate : candidates_for(name, root, directory)) {
    if (!is_file(candidate)) continue;
    if (auto file = within(root, candidate)) return file;
  }
  // A job that only merges results has no checkout.
  return within(root, root / name);
}

}  // namespace muster
