// A stand-in for libnccl.so.2, on the stand-in driver. Its ranks exchange their values through
// files in the folder that SCRATCH names. standin.hpp says how to make it fail.

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "tests/unit/topology/standin.hpp"

namespace {

using standin::fault;

enum Result { success = 0, cuda_error = 1, invalid_argument = 4, invalid_usage = 5 };

struct Id {
  std::array<char, 128> text;
};

struct Comm {
  std::string id;
  int size = 0;
  int rank = 0;
};

std::vector<std::string> all_gather(const Comm& comm, const char* topic, const std::string& own) {
  const std::string stem = muster::variable("SCRATCH").value_or(".") + "/" + comm.id + topic;
  const std::string file = stem + std::to_string(comm.rank);
  std::ofstream(file + ".part") << own;
  std::filesystem::rename(file + ".part", file);
  std::vector<std::string> all;
  for (int rank = 0; rank < comm.size; ++rank) {
    while (!std::filesystem::exists(stem + std::to_string(rank)))
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    all.push_back(muster::read_file(stem + std::to_string(rank), own.size() + 100));
  }
  return all;
}

}  // namespace

extern "C" {

int ncclGetVersion(int* version) {
  *version = std::stoi(standin::setting("nccl", "22803"));
  return fault(__func__);
}

const char* ncclGetErrorString(int code) {
  return code == invalid_usage ? "invalid usage" : "unhandled system error";
}

int ncclGetUniqueId(Id* id) {
  *id = {};
  muster::random_word(16).copy(id->text.data(), 16);
  return fault(__func__);
}

int ncclCommInitRank(Comm** comm, int size, Id id, int rank) {
  if (const int code = fault(__func__)) return code;
  void* const driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  int device = 0;
  if (reinterpret_cast<int (*)(int*)>(::dlsym(driver, "cuCtxGetDevice"))(&device) != 0)
    return cuda_error;
  *comm = new Comm{id.text.data(), size, rank};
  // As NCCL does, it refuses two ranks on one GPU of one host.
  const auto places = all_gather(
      **comm, "-place-", muster::variable("NCCL_HOSTID").value_or("") + std::to_string(device));
  return std::ssize(std::set(places.begin(), places.end())) == size ? success : invalid_usage;
}

int ncclAllReduce(const void* in, void* out, std::size_t count, int type, int reduction, Comm* comm,
                  void* /*stream*/) {
  if (const int code = fault(__func__)) return code;
  constexpr int uint32 = 3;
  if (type != uint32 || reduction != 0) return invalid_argument;
  const std::size_t bytes = count * sizeof(std::uint32_t);
  std::vector<std::uint32_t> sums(count);
  std::vector<std::uint32_t> part(count);
  for (const std::string& one : all_gather(*comm, "-in-", {static_cast<const char*>(in), bytes})) {
    std::memcpy(part.data(), one.data(), bytes);
    for (std::size_t i = 0; i < count; ++i) sums[i] += part[i];
  }
  if (standin::lists("wrong_sum", comm->rank)) ++sums.back();
  std::memcpy(out, sums.data(), bytes);
  return success;
}

int ncclCommDestroy(Comm* comm) {
  delete comm;
  return fault(__func__);
}

}  // extern "C"
