#include "harness/doctor/children.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "harness/doctor/api.hpp"
#include "harness/launch/child.hpp"
#include "harness/topology/shared_library.hpp"
#include "reporters/files.hpp"

namespace muster::doctor {
namespace {

using Values = std::vector<std::uint32_t>;

constexpr std::size_t value_count = 1 << 20;
constexpr std::size_t value_bytes = value_count * sizeof(std::uint32_t);

SharedLibrary load(const std::string& name) {
  std::optional<SharedLibrary> library = SharedLibrary::open(name);
  if (!library) throw MachineError("cannot find " + name);
  return std::move(*library);
}

int number_in(const char* name) {
  const auto number = parse_number<int>(variable(name).value_or(""));
  if (!number) throw UsageError(std::string(name) + " is not set. Run muster doctor");
  return *number;
}

/// Different in each place, so that a misplaced chunk shows.
Values multiples_of(std::uint32_t factor) {
  Values values(value_count);
  for (std::uint32_t i = 0; i < value_count; ++i) values[i] = factor * (i + 1);
  return values;
}

/// The rank's GPU, with its context current.
class Device {
 public:
  Device() {
    cuda_api::Device device = 0;
    cuda_api::Context context = nullptr;
    call(cuda_api::init, 0U);
    call(cuda_api::device, &device, number_in("LOCAL_RANK"));
    call(cuda_api::retain_context, &context, device);
    call(cuda_api::set_context, context);
  }

  cuda_api::Address upload(const Values& values) const {
    cuda_api::Address address = 0;
    call(cuda_api::allocate, &address, value_bytes);
    call(cuda_api::to_device, address, values.data(), value_bytes);
    return address;
  }

  Values download(cuda_api::Address address) const {
    Values values(value_count);
    call(cuda_api::synchronize, nullptr);
    call(cuda_api::to_host, values.data(), address, value_bytes);
    return values;
  }

 private:
  template <typename Function, typename... Args>
  void call(Symbol<Function> symbol, Args... args) const {
    const cuda_api::Result result = driver_[symbol](args...);
    if (result == cuda_api::success) return;
    const char* name = nullptr;
    driver_[cuda_api::error_name](result, &name);
    throw MachineError(fmt::format("{} failed: {} ({})", symbol.name,
                                   name == nullptr ? "an unknown error" : name, result));
  }

  SharedLibrary driver_ = load(cuda_api::library);
};

template <typename Function, typename... Args>
void call_nccl(const SharedLibrary& nccl, Symbol<Function> symbol, Args... args) {
  // If the call never returns, this is the rank's last output.
  write_all(STDOUT_FILENO, fmt::format("calling {}\n", symbol.name));
  if (const nccl_api::Result result = nccl[symbol](args...); result != nccl_api::success) {
    throw MachineError(
        fmt::format("{} failed: {}", symbol.name, nccl[nccl_api::error_string](result)));
  }
}

nccl_api::UniqueId shared_id(const SharedLibrary& nccl, int rank,
                             const std::filesystem::path& folder) {
  nccl_api::UniqueId id{};
  if (rank == 0) {
    call_nccl(nccl, nccl_api::unique_id, &id);
    write_file(folder / "id", {id.bytes.data(), id.bytes.size()});
  }
  while (!exists(folder / "id")) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  read_file(folder / "id", id.bytes.size()).copy(id.bytes.data(), id.bytes.size());
  return id;
}

Values all_reduced(const SharedLibrary& nccl, const Device& device, cuda_api::Address in,
                   const std::filesystem::path& folder) {
  const int rank = number_in("RANK");
  const cuda_api::Address out = device.upload(Values(value_count));
  nccl_api::Comm comm = nullptr;
  call_nccl(nccl, nccl_api::init_rank, &comm, number_in("WORLD_SIZE"),
            shared_id(nccl, rank, folder), rank);
  // NOLINTBEGIN(performance-no-int-to-ptr): the driver's addresses are numbers, NCCL's pointers
  call_nccl(nccl, nccl_api::all_reduce, reinterpret_cast<const void*>(in),
            reinterpret_cast<void*>(out), value_count, nccl_api::uint32, nccl_api::sum, comm,
            nullptr);
  // NOLINTEND(performance-no-int-to-ptr)
  Values sums = device.download(out);
  call_nccl(nccl, nccl_api::destroy, comm);
  return sums;
}

}  // namespace

int write_versions(const std::vector<std::string>& candidates) {
  int cuda = 0;
  load(cuda_api::library)[cuda_api::driver_version](&cuda);
  int version = 0;
  Dl_info place{.dli_fname = ""};
  for (const std::string& name : candidates) {
    const std::optional<SharedLibrary> nccl = SharedLibrary::open(name);
    if (!nccl) continue;
    if (!nccl->has(nccl_api::version)) throw MachineError(name + " is no NCCL");
    (*nccl)[nccl_api::version](&version);
    ::dladdr(reinterpret_cast<void*>((*nccl)[nccl_api::version]), &place);
    break;
  }
  const nlohmann::json answer = {{"cuda", cuda}, {"nccl", version}, {"path", place.dli_fname}};
  return write_all(channel_fd, answer.dump()) ? 0 : 1;
}

int run_rank(const std::vector<std::string>& words) {
  const std::filesystem::path folder = words.at(0);
  const std::uint32_t size = number_in("WORLD_SIZE");
  const Device device;
  Values expected = multiples_of(number_in("RANK") + 1);
  const cuda_api::Address own = device.upload(expected);
  const bool reduces = words.size() > 1;
  const Values got =
      reduces ? all_reduced(load(words[1]), device, own, folder) : device.download(own);
  if (reduces) expected = multiples_of(size * (size + 1) / 2);

  const auto [wrong, right] = std::mismatch(got.begin(), got.end(), expected.begin());
  if (wrong == got.end()) return 0;
  write_file(folder / wrong_value_file, "");
  throw MachineError(fmt::format("element {} of the {} is {}, not {}", wrong - got.begin(),
                                 reduces ? "sum" : "copy", *wrong, *right));
}

}  // namespace muster::doctor
