#include "harness/topology/probe.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/model/error.hpp"
#include "tests/unit/topology/machines.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class Probe : public testing::Test {
 protected:
  void TearDown() override {
    if (libraries_ != STANDIN_FOLDER) fs::remove_all(libraries_);
  }

  std::string answer(const std::string& machine, const char* visible = nullptr) const {
    std::vector<std::string> command = {"env", "-u", "CUDA_VISIBLE_DEVICES",
                                        "MUSTER_STANDIN=" + machine};
    const char* const inherited = std::getenv("LD_LIBRARY_PATH");
    command.push_back("LD_LIBRARY_PATH=" + libraries_.string() +
                      (inherited == nullptr ? "" : std::string(":") + inherited));
    if (visible != nullptr) command.push_back(std::string("CUDA_VISIBLE_DEVICES=") + visible);
    command.emplace_back(PRINT_PROBE);

    // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted
    std::FILE* const child = popen(shell_join(command).c_str(), "r");
    std::string text;
    for (int c = std::fgetc(child); c != EOF; c = std::fgetc(child)) text += static_cast<char>(c);
    pclose(child);
    return text;
  }

  Machine probe(const std::string& machine, const char* visible = nullptr) const {
    return machine_from_probe(answer(machine, visible));
  }

  std::string failure(const std::string& machine, const char* visible = nullptr) const {
    return case_message<MachineError>([&] { probe(machine, visible); });
  }

  /// Switches to a folder that holds only these stand-ins, and returns it.
  fs::path install_only(const std::vector<std::string>& sonames) {
    std::string folder = testing::TempDir() + "muster-probe-XXXXXX";
    EXPECT_NE(mkdtemp(folder.data()), nullptr);
    libraries_ = folder;
    for (const std::string& soname : sonames) {
      fs::create_symlink(fs::path(STANDIN_FOLDER) / soname, libraries_ / soname);
    }
    return libraries_;
  }

 private:
  fs::path libraries_ = STANDIN_FOLDER;
};

bool is_installed(const char* soname) {
  void* const handle = dlopen(soname, RTLD_LAZY);
  return handle != nullptr && dlclose(handle) == 0;
}

TEST_F(Probe, DescribesEachGpu) {
  const Machine machine = probe("gpus=12 compute=8.6 memory_gib=48");
  ASSERT_EQ(machine.gpus.size(), 12U);
  EXPECT_EQ(machine.gpus[11].uuid, "GPU-0000000b-0405-0607-0809-fafbfcfdfeff");
  EXPECT_EQ(machine.gpus[11].name, "Stand-in GPU 11");
  EXPECT_EQ(machine.gpus[11].compute, (ComputeCapability{8, 6}));
  EXPECT_EQ(machine.gpus[11].memory_bytes, 48ULL << 30);
  EXPECT_EQ(machine.driver_version, "580.0.1");
  EXPECT_EQ(machine.topology_file, "");
}

TEST_F(Probe, KeepsCudasOrderAndNvmlsNumbers) {
  const Machine machine = probe("gpus=4 order=2,0,3,1 nvlink=0-1 peer=2-3");
  EXPECT_EQ(indices(machine), "2 0 3 1");
  EXPECT_EQ(linked(machine), "0-1");
  EXPECT_EQ(linked(machine, &Link::peer_access), "2-3");
}

TEST_F(Probe, LetsTheDriverResolveVisibleDevices) {
  const std::string machine = "gpus=4 order=2,0,3,1 nvlink=0-1";
  EXPECT_EQ(linked(probe(machine, "3,1")), "1-0");
  EXPECT_EQ(linked(probe(machine, "0,1")), "");
  EXPECT_EQ(indices(probe(machine, "GPU-00000003,GPU-00000000")), "3 0");
  EXPECT_EQ(indices(probe(machine, "0,9,1")), "2");
  EXPECT_EQ(indices(probe(machine, "")), "");
  EXPECT_THAT(failure(machine, "1,1"), HasSubstr("CUDA_VISIBLE_DEVICES=1,1 name a GPU twice"));
}

TEST_F(Probe, NeedsBothDirections) {
  const Machine machine = probe("gpus=3 nvlink=all dead_nvlink=0:1,2:0 peer=all dead_peer=1:0,1:2");
  EXPECT_EQ(linked(machine), "1-2");
  EXPECT_EQ(linked(machine, &Link::peer_access), "0-2");
}

TEST_F(Probe, TakesAnUnsupportedQueryAsNo) {
  const Machine machine = probe("gpus=2 nvlink=all fail=nvmlDeviceGetP2PStatus:3");
  EXPECT_EQ(linked(machine), "");
  EXPECT_EQ(linked(machine, &Link::peer_access), "0-1");
  EXPECT_EQ(indices(probe("gpus=2 fail=nvmlDeviceIsMigDeviceHandle:3")), "0 1");
}

TEST_F(Probe, NumbersAMigInstanceAfterItsGpu) {
  const Machine machine = probe("gpus=3 nvlink=all mig=2 memory_gib=70");
  EXPECT_EQ(indices(machine), "0 1 2");
  EXPECT_EQ(linked(machine), "0-1");
  EXPECT_EQ(machine.gpus.at(2).uuid, "MIG-01000002-0405-0607-0809-fafbfcfdfeff");
  EXPECT_EQ(machine.gpus.at(2).memory_bytes, 10ULL << 30);
}

TEST_F(Probe, GivesMigInstancesNoPeerAccess) {
  const Machine machine = probe("gpus=1 mig=0 instances=7 fabric=1.1");
  EXPECT_EQ(indices(machine), "0 0 0 0 0 0 0");
  EXPECT_EQ(machine.gpus.at(6).uuid, "MIG-01060000-0405-0607-0809-fafbfcfdfeff");
  EXPECT_EQ(linked(machine, &Link::peer_access), "");
}

TEST_F(Probe, FindsEachGpusFabric) {
  const Machine machine = probe("gpus=3 fabric=10.32766,10.7,11.7");
  EXPECT_EQ(machine.gpus.at(0).fabric, "00000000-0000-0000-0000-00000000000a.32766");
  EXPECT_EQ(machine.gpus.at(1).fabric, "00000000-0000-0000-0000-00000000000a.7");
  EXPECT_EQ(machine.gpus.at(2).fabric, "00000000-0000-0000-0000-00000000000b.7");
}

TEST_F(Probe, TakesNoFabricThatTheGpuHasNotJoined) {
  for (const char* machine :
       {"gpus=1", "fabric=0.0", "fabric=1.1 fabric_state=2.0", "fabric=1.1 fabric_state=3.999"})
    EXPECT_EQ(probe(machine).gpus.at(0).fabric, "") << machine;
  fs::create_symlink(STANDIN_FOLDER "/libold-nvidia-ml.so.1",
                     install_only({"libcuda.so.1"}) / "libnvidia-ml.so.1");
  EXPECT_EQ(probe("fabric=1.1").gpus.at(0).fabric, "");
}

TEST_F(Probe, FindsGpusThatAdmitOneProcess) {
  const Machine machine = probe("gpus=2 exclusive=1");
  EXPECT_FALSE(machine.gpus.at(0).exclusive_process);
  EXPECT_TRUE(machine.gpus.at(1).exclusive_process);
  EXPECT_TRUE(probe("exclusive=0 mps=unknown").gpus.at(0).exclusive_process);
  EXPECT_FALSE(probe("exclusive=0 mps=yes").gpus.at(0).exclusive_process);
}

TEST_F(Probe, FindsNoGpusWithoutAskingNvml) {
  EXPECT_EQ(indices(probe("gpus=0 crash=nvmlInit_v2")), "");
  EXPECT_EQ(indices(probe("gpus=2 fail=cuInit:34 crash=nvmlInit_v2")), "");
}

TEST_F(Probe, FindsNoGpusWithoutADriver) {
  if (is_installed("libcuda.so.1")) GTEST_SKIP() << "a real driver is installed";
  install_only({});
  EXPECT_EQ(indices(probe("gpus=2")), "");
}

TEST_F(Probe, FailsWithoutNvml) {
  if (is_installed("libnvidia-ml.so.1")) GTEST_SKIP() << "the real NVML is installed";
  install_only({"libcuda.so.1"});
  EXPECT_THAT(failure("gpus=2"), HasSubstr("libnvidia-ml.so.1 is not installed"));
}

TEST_F(Probe, FailsOnADamagedDriver) {
  std::ofstream(install_only({}) / "libcuda.so.1") << "not a library";
  EXPECT_THAT(failure("gpus=2"), HasSubstr("cannot load libcuda.so.1"));
}

TEST_F(Probe, FailsOnAMissingFunction) {
  fs::create_symlink(STANDIN_FOLDER "/libnvidia-ml.so.1", install_only({}) / "libcuda.so.1");
  EXPECT_THAT(failure("gpus=2"), HasSubstr("libcuda.so.1 lacks cuInit"));
}

TEST_F(Probe, NamesTheCause) {
  EXPECT_THAT(failure("fail=cuInit:803"), HasSubstr("CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803"));
  EXPECT_THAT(failure("fail=cuInit:12345"), HasSubstr("CUDA error 12345"));
  EXPECT_THAT(failure("fail=nvmlInit_v2:18"), HasSubstr("Driver/library version mismatch"));
  EXPECT_THAT(failure("gpus=2 unknown=1"),
              AllOf(HasSubstr("00000001-0405"), HasSubstr("Not Found")));
  EXPECT_THAT(failure("gpus=2 fail=nvmlDeviceGetP2PStatus:15"),
              HasSubstr("for GPUs 0 and 1: GPU is lost"));
}

TEST_F(Probe, NamesAnyCallThatFails) {
  for (const std::string function :
       {"cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetName", "cuDeviceGetUuid_v2",
        "cuDeviceTotalMem_v2", "cuDeviceGetAttribute", "cuDeviceCanAccessPeer", "nvmlInit_v2",
        "nvmlSystemGetDriverVersion", "nvmlDeviceGetHandleByUUID", "nvmlDeviceGetIndex",
        "nvmlDeviceIsMigDeviceHandle", "nvmlDeviceGetDeviceHandleFromMigDeviceHandle",
        "nvmlDeviceGetP2PStatus", "nvmlDeviceGetGpuFabricInfoV"}) {
    EXPECT_THAT(failure("gpus=3 mig=2 fail=" + function + ":999"), HasSubstr(function + " failed"));
  }
}

TEST_F(Probe, RefusesAnyPartOfAnAnswer) {
  const std::string whole(trim(answer("gpus=2 nvlink=all")));
  EXPECT_EQ(linked(machine_from_probe(whole)), "0-1");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(machine_from_probe(whole.substr(0, size)), MachineError) << size;
  }
}

TEST(ProbeAnswer, RefusesGarbage) {
  for (const char* text :
       {"\xff\xfe", "null", "[]", "{}", R"({"format":2})", R"({"format":2,"error":3})",
        R"({"format":2,"machine":{"driver_version":"","gpus":null}})",
        R"({"format":2,"machine":{"driver_version":"","gpus":[{"index":0}]}})"}) {
    EXPECT_THAT(case_message<MachineError>([&] { machine_from_probe(text); }),
                HasSubstr("unreadable"));
  }
  EXPECT_THAT(case_message<MachineError>([] { machine_from_probe(R"({"format":3})"); }),
              HasSubstr("format 3"));
}

}  // namespace
}  // namespace muster
