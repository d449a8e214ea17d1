#pragma once

#include <cstdlib>
#include <ostream>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// A launcher with both nodes, and a linked MPI program that suits it.
struct Launcher {
  std::string name;
  Words options;
  std::string binary;
  friend void PrintTo(const Launcher& launcher, std::ostream* out) { *out << launcher.name; }
};

inline const Launcher open_mpi = {
    "OpenMpi",
    {"--launcher", "mpirun.openmpi", "--launcher-arg", "--host node1,node2"},
    "open_mpi_linked"};
inline const Launcher mpich = {
    "Mpich",
    {"--launcher", "mpirun.mpich", "--launcher-arg", "-hosts node1,node2"},
    "mpich_linked"};
inline const Launcher slurm = {
    "Slurm",
    {"--launcher", "srun", "--nodes", "2", "--launcher-arg", "--mpi=pmix"},
    "open_mpi_linked"};

/// For tests that ci/cluster.sh runs. Its nodes have the GPUs that MUSTER_STANDIN gives them.
class InCluster : public MusterRun {
 protected:
  void SetUp() override {
    ASSERT_NE(std::getenv("MUSTER_TEST_CLUSTER"), nullptr) << "run this under ci/cluster.sh";
    const char* path = std::getenv("LD_LIBRARY_PATH");
    env["LD_LIBRARY_PATH"] = STANDIN_FOLDER + (path == nullptr ? "" : ":" + std::string(path));
    env["MUSTER_STANDIN"] = "gpus=0";
    env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  }

  static constexpr std::chrono::seconds patience{90};
};

}  // namespace muster::testing_support
