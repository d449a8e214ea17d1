// Which CUPTI the tracer loads. The versions are ones that no machine has.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

class Cupti : public MusterRun {
 protected:
  std::string install(const std::string& path) {
    std::filesystem::create_directories((dir / path).parent_path());
    std::filesystem::copy_file(ANY_LIBRARY, dir / path);
    return dir / path;
  }

  std::string chosen_under(int driver, Words arguments = {}) {
    env["LD_LIBRARY_PATH"] = STANDIN_FOLDER ":" + (dir / "pip").string();
    env["MUSTER_STANDIN"] = "cuda=" + std::to_string(driver);
    env["CUDA_HOME"] = dir;
    arguments.insert(arguments.begin(), program("print_cupti"));
    EXPECT_EQ(call(arguments), 0) << said;
    return said;
  }
};

TEST_F(Cupti, IsTheNewestThatTheDriverServes) {
  const std::string older = install("extras/CUPTI/lib64/libcupti.so.42");
  const std::string newer = install("lib64/libcupti.so.43");
  EXPECT_EQ(chosen_under(42040), older);
  EXPECT_EQ(chosen_under(43000), newer);
  EXPECT_EQ(chosen_under(44000), newer);
}

TEST_F(Cupti, IsTheOneThatTheProgramHasLoaded) {
  install("lib64/libcupti.so.43");
  const std::string own = install("pip/libcupti.so.42");
  EXPECT_EQ(chosen_under(43000, {"libcupti.so.42"}), own);
}

}  // namespace
}  // namespace muster::testing_support
