// The stand-in runtime's launches. It knows muster's own kernels by name, and does their work on
// the host.

#include <atomic>
#include <chrono>
#include <map>
#include <stdexcept>
#include <string>
#include <tuple>

#include "fixtures/cuda/data/kernels.hpp"
#include "fixtures/cuda/timing/kernels.hpp"
#include "tests/gpu/standin/cupti.hpp"
#include "tests/gpu/standin/runtime.hpp"

namespace {

namespace data = muster::data;
using muster::cuda::TimingSignals;
using standin::is_reachable;
using standin::Work;

std::map<const void*, std::string>& kernel_names() {
  static std::map<const void*, std::string> names;
  return names;
}

/// Copies the arguments, as a launch does.
template <class... Parameters>
Work bind(cudaError_t (*kernel)(Parameters...), void** arguments) {
  std::tuple<Parameters...> copies;
  const auto take_next = [&]<class T>(T& copy) { copy = *static_cast<T*>(*arguments++); };
  std::apply([&](auto&... each) { (take_next(each), ...); }, copies);
  return [=] { return std::apply(kernel, copies); };
}

// NOLINTBEGIN(performance-unnecessary-value-param): a kernel's parameters are values

cudaError_t paint(void* front, void* rear, data::GuardPattern pattern) {
  if (!is_reachable(front)) return cudaErrorIllegalAddress;
  const int width = pattern.format.bytes;
  for (std::size_t i = 0; i < data::band_bytes / width; ++i) {
    for (void* band : {front, rear}) data::store(band, i, width, pattern.element(i));
  }
  return cudaSuccess;
}

cudaError_t draw(void* values, std::size_t count, data::Sampler sampler) {
  if (!is_reachable(values)) return cudaErrorIllegalAddress;
  for (std::size_t i = 0; i < count; ++i)
    data::store(values, i, sampler.format.bytes, sampler.element(i));
  return cudaSuccess;
}

/// One block's work.
cudaError_t tally(data::Operands arrays, data::Criterion criterion, data::Tally* result) {
  if (!is_reachable(arrays.actual) || !is_reachable(arrays.expected) ||
      !is_reachable(arrays.absolutes) || !is_reachable(result))
    return cudaErrorIllegalAddress;
  *result = {};
  for (std::size_t i = 0; i < arrays.count; ++i) result->add(i, arrays, criterion);
  return cudaSuccess;
}

// NOLINTEND(performance-unnecessary-value-param)

std::chrono::steady_clock::time_point gate_launched;

cudaError_t gate(TimingSignals* signals, std::uint32_t ticket) {
  if (std::atomic_ref(signals->opened).load() < ticket) return cudaErrorNotReady;
  const auto held = std::chrono::steady_clock::now() - gate_launched;
  const double microseconds = std::chrono::duration<double, std::micro>(held).count();
  standin::trace_kernel("gate(TimingSignals*)", 1, 16, -microseconds);
  return cudaSuccess;
}

cudaError_t probe_clock(TimingSignals* signals) {
  signals->clock_khz = 1'000'000;
  standin::trace_kernel("clock_probe(TimingSignals*)", 1, 16, 0);
  return cudaSuccess;
}

Work work_of(const std::string& name, unsigned blocks, void** arguments) {
  const auto is = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (is("paint_kernel")) return bind(paint, arguments);
  if (is("random_kernel")) return bind(draw, arguments);
  if (is("tally_kernel") && blocks == 1) return bind(tally, arguments);
  if (is("clock_probe")) return bind(probe_clock, arguments);
  if (is("4gate")) {
    gate_launched = std::chrono::steady_clock::now();
    return bind(gate, arguments);
  }
  throw std::logic_error("the stand-in cannot run " + name + " on " + std::to_string(blocks) +
                         " blocks");
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 /*block*/, void** arguments,
                             std::size_t /*shared*/, cudaStream_t stream) {
  return standin::launch(stream, work_of(kernel_names().at(kernel), grid.x, arguments));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return cudaLaunchKernel(kernel, config->gridDim, config->blockDim, arguments, 0, config->stream);
}

// What the code that nvcc generates calls. Trailing parameters that are of no use here are left
// out.
extern "C" {

void __cudaRegisterFunction(void** /*module*/, const char* kernel, char* name) {
  kernel_names()[kernel] = name;
}
void** __cudaRegisterFatBinary() { return nullptr; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterVar() {}
char __cudaInitModule() { return 1; }

// Only <<<>>> uses these, and none of the kernels above is launched in that way.
unsigned __cudaPushCallConfiguration() { throw std::logic_error("the stand-in has no <<<>>>"); }
cudaError_t __cudaPopCallConfiguration() { return cudaErrorNotSupported; }
cudaError_t __cudaGetKernel() { return cudaErrorNotSupported; }
cudaError_t __cudaLaunchKernel() { return cudaErrorNotSupported; }

}  // extern "C"

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
