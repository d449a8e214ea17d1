#include "harness/topology/saved.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/topology/matrix.hpp"
#include "harness/topology/plain_lines.hpp"

namespace muster {
namespace {

// A matrix of 576 GPUs in UTF-16, padded with spaces, is about 5 MiB.
constexpr std::size_t largest_file_mib = 8;
constexpr std::size_t largest_file = largest_file_mib << 20;

// Reads on until the end, since a pipe has no size, but stops soon after the limit.
std::string contents(const std::filesystem::path& file) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), "rbe"), close);
  std::string bytes;
  std::array<char, 1 << 14> block{};
  while (stream && bytes.size() <= largest_file) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get());
    bytes.append(block.data(), count);
    if (count < block.size()) break;
  }
  if (!stream || std::ferror(stream.get()) != 0) {
    const char* const cause = std::strerror(errno);
    throw UsageError(fmt::format("{}: cannot read the topology file: {}", file.string(), cause));
  }
  return bytes;
}

std::vector<int> visible_rows(int count, const std::optional<std::string>& visible_devices,
                              const std::string& file_name) {
  std::vector<int> rows;
  if (!visible_devices) {
    rows.resize(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
  for (const std::string& entry : split(*visible_devices, ',')) {
    if (trim(entry).starts_with("GPU-") || trim(entry).starts_with("MIG-")) {
      throw UsageError(
          fmt::format("{}: a saved topology has no UUIDs, so it cannot resolve {} in "
                      "CUDA_VISIBLE_DEVICES; unset the variable, or give row numbers",
                      file_name, trim(entry)));
    }
    // CUDA, too, takes the number that an entry starts with.
    char* end = nullptr;
    const long row = std::strtol(entry.c_str(), &end, 10);
    if (end == entry.c_str() || row < 0 || row >= count) break;
    // CUDA then gives no GPU at all. Following it in silence would skip every GPU test.
    if (std::find(rows.begin(), rows.end(), row) != rows.end()) {
      throw UsageError(
          fmt::format("{}: CUDA_VISIBLE_DEVICES={} names GPU {} twice, which CUDA refuses",
                      file_name, *visible_devices, row));
    }
    rows.push_back(static_cast<int>(row));
  }
  return rows;
}

}  // namespace

Machine read_topology(const std::filesystem::path& file,
                      const std::optional<std::string>& visible_devices) {
  return parse_topology(contents(file), file.string(), visible_devices);
}

Machine parse_topology(std::string_view bytes, const std::string& file_name,
                       const std::optional<std::string>& visible_devices) {
  if (bytes.size() > largest_file) {
    throw UsageError(
        fmt::format("{}: over {} MiB, too large to be saved `nvidia-smi topo -m` output", file_name,
                    largest_file_mib));
  }
  const Adjacency linked = nvlink_matrix(plain_lines(bytes), file_name);
  const std::vector<int> rows =
      visible_rows(static_cast<int>(linked.size()), visible_devices, file_name);

  Machine machine{.topology_file = file_name};
  for (const int row : rows) {
    machine.gpus.push_back({.index = row});
    std::vector<Link>& links = machine.links.emplace_back();
    for (const int column : rows) {
      links.push_back({.nvlink = linked[row][column], .peer_access = linked[row][column]});
    }
  }
  return machine;
}

}  // namespace muster
