#include "harness/session/ctest/discovery.hpp"

#include <fcntl.h>

#include <chrono>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/protocol/codec.hpp"
#include "core/text/phrases.hpp"
#include "reporters/files.hpp"

namespace muster {

namespace fs = std::filesystem;

auto fields(protocol::Is<Discovery> auto& m) {
  return std::tie(m.entries, m.world_size, m.stamp, m.listing, m.listing.kind);
}

std::string stamp_of(const std::string& binary) {
  std::error_code ignored;
  return std::to_string(fs::last_write_time(binary, ignored).time_since_epoch().count()) + "+" +
         std::to_string(fs::file_size(binary, ignored));
}

fs::path write_discovery(const Discovery& discovery, const fs::path& folder) {
  constexpr std::chrono::hours longest_ctest(7 * 24);
  std::error_code ignored;
  for (const auto& old : fs::directory_iterator(folder, ignored)) {
    if (fs::file_time_type::clock::now() - old.last_write_time(ignored) > longest_ctest)
      fs::remove(old, ignored);
  }
  const std::string bytes = protocol::frame_of(discovery);
  fs::path file = folder / digest(bytes);
  write_file(file, bytes);
  return file;
}

Discovery read_discovery(const fs::path& file) {
  const Descriptor saved(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  try {
    const std::string body =
        read_at(saved.get(), sizeof(protocol::Length), size_of_file(saved.get()));
    return protocol::Reader(body).get_last<Discovery>();
  } catch (const protocol::ProtocolError&) {
    throw UsageError("cannot read " + file.string() +
                     ", which ctest wrote as it started. Run ctest again");
  }
}

}  // namespace muster
