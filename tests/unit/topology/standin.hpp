#pragma once

// Stand-ins for libcuda.so.1 and libnvidia-ml.so.1 (targets standin_cuda and standin_nvml) that
// serve a machine to the topology probe. They run no kernels. Put their folder,
// $<TARGET_FILE_DIR:standin_cuda>, on LD_LIBRARY_PATH and describe the machine in MUSTER_STANDIN:
//
//   MUSTER_STANDIN='gpus=4 order=3,2,1,0 nvlink=all dead_nvlink=0-1' muster topology
//
// Numbers are NVML's indices. PAIRS is `all`, or a list such as 0-1,2:3, where a-b is both
// directions and a:b is from a to b alone.
//
//   gpus=N              default 1; with 0, cuInit finds no device
//   order=LIST          the GPUs in CUDA's order; default 0,1,...
//   nvlink=PAIRS        default none
//   dead_nvlink=PAIRS   taken out of `nvlink`
//   peer=PAIRS          peer access; default: where NVLink is up
//   dead_peer=PAIRS     taken out of `peer`
//   mig=LIST            these GPUs show CUDA their MIG instances, each with a seventh of the memory
//   instances=N         of each of those; default 1. A card's have peer access, as from driver 570
//   exclusive=LIST      these are in exclusive-process compute mode
//   mps=yes|no|unknown  whether contexts go through MPS; default no. An old driver cannot tell
//   fabric=C.Q,...      each GPU's cluster and clique, the last for all the rest; default none.
//                       Cluster 0 has a UUID of zeros, as on a single NVSwitch board
//   fabric_state=S.R    NVML's state and result for joining it; default 3.0, completed with success
//   unknown=LIST        NVML does not know the UUIDs of these
//   compute=M.N         default 9.0
//   memory_gib=N        default 80
//   cuda=N              the newest CUDA that the driver serves; default 13000
//   nccl=N              the version code of the stand-in NCCL (standin_nccl); default 22803
//   wrong_sum=LIST      on these ranks, its all-reduce gets the last element wrong
//   fail=FUNCTION:CODE  that function, by its exported name, returns that code
//   hang=FUNCTION       it never returns
//   crash=FUNCTION      it aborts the process
//   SETTING@HOST        holds only on that host
//
// GPU 11 is "Stand-in GPU 11", with the UUID GPU-0000000b-0405-0607-0809-fafbfcfdfeff. Its MIG
// instance 2 is MIG-0102000b-0405-.... The driver's version is 580.0.1. CUDA_VISIBLE_DEVICES takes
// CUDA's ordinals, UUIDs and unique prefixes of UUIDs. An invalid entry ends the list, and a
// repeated one fails cuInit. A mistake in MUSTER_STANDIN aborts the process.

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace standin {

int gpu_count();

/// The value of `key`, or `fallback` if it is not given.
std::string setting(const std::string& key, const std::string& fallback = "");
std::vector<int> numbers(const std::string& key);
bool lists(const std::string& key, int gpu);

/// A whole GPU, or a MIG instance of one.
struct Unit {
  int gpu = 0;
  std::optional<int> instance;
  bool operator==(const Unit&) const = default;
};

/// The GPU's MIG instances, or else the GPU itself.
std::vector<Unit> units_of(int gpu);

bool has_nvlink(int from, int to);
bool has_peer_access(const Unit& from, const Unit& to);

std::array<unsigned char, 16> uuid_bytes(const Unit& unit);
std::string uuid_text(const Unit& unit);

/// Acts on `hang` and `crash`, and returns the code that `fail` gives this function, or 0.
int fault(const std::string& function);

}  // namespace standin
