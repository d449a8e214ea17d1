#include "harness/cluster/pmi_proxy.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"

namespace muster {
namespace {

/// PMI-1 says "cmd=abort exitcode=7", and PMI-2 "cmd=abort;" after a length.
std::optional<int> abort_in(std::string_view request) {
  constexpr std::string_view with_code = "cmd=abort exitcode=";
  if (request.starts_with(with_code)) {
    const std::string_view rest = request.substr(with_code.size());
    const int code = parse_number<int>(rest.substr(0, rest.find_first_of(" \n"))).value_or(0) & 255;
    return code == 0 ? 1 : code;
  }
  constexpr std::size_t length_digits = 6;
  return request.find("cmd=abort") <= length_digits ? std::optional(1) : std::nullopt;
}

}  // namespace

PmiProxy::PmiProxy(EventLoop& loop, Launch& launch) {
  for (const auto& [name, value] : launch.environment) {
    const int fd = name.ends_with("_FD") ? parse_number<int>(value).value_or(0) : 0;
    if (fd <= STDERR_FILENO || ::fcntl(fd, F_GETFD) != 0) continue;
    if (name == "PMI_FD") {
      launcher_ = fd;
    } else {
      launch.inherited.push_back(fd);
    }
  }
  if (launcher_ < 0) return;
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw MachineError("cannot make a socket for MPI: " + last_error());
  own_end_ = Descriptor(ends[0]);
  ranks_end_ = Descriptor(ends[1]);
  launch.environment["PMI_FD"] = std::to_string(ranks_end_.get());
  launch.inherited.push_back(ranks_end_.get());
  from_launcher_ = loop.watch(launcher_, EventLoop::Ready::to_read, [this] {
    const auto bytes = read_available(launcher_);
    if (!bytes || !write_all(own_end_.get(), *bytes)) from_launcher_.reset();
  });
  from_rank_ = loop.watch(own_end_.get(), EventLoop::Ready::to_read, [this] { abort_code(); });
}

std::optional<int> PmiProxy::abort_code() {
  if (!from_rank_) return abort_code_;
  const auto bytes = read_available(own_end_.get());
  abort_code_ = abort_in(bytes.value_or(""));
  if (!bytes || abort_code_) {
    from_rank_.reset();
  } else {
    // The rank waits for the answer to these requests, so each arrives in a read of its own.
    if (bytes->starts_with("cmd=init ")) in_mpi_ = true;
    if (bytes->find("cmd=finalize") != std::string::npos) in_mpi_ = false;
    write_all(launcher_, *bytes);
  }
  return abort_code_;
}

}  // namespace muster
