#include "kernels/blas/blas.hpp"

#include <cublasLt.h>

#include <array>
#include <map>
#include <stdexcept>
#include <string>

#include "kernels/cuda_check.hpp"

namespace kernels {
namespace {

constexpr std::size_t workspace_bytes = std::size_t{32} << 20;  // what Hopper's kernels want

void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(call) + " failed: " + cublasLtGetStatusString(status));
}

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;
using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
using Operation = Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy>;
using Preference = Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy>;

void set(const Layout& layout, cublasLtMatrixLayoutAttribute_t name, auto value) {
  check(cublasLtMatrixLayoutSetAttribute(layout.get(), name, &value, sizeof value),
        "cublasLtMatrixLayoutSetAttribute");
}
void set(const Operation& operation, cublasLtMatmulDescAttributes_t name, auto value) {
  check(cublasLtMatmulDescSetAttribute(operation.get(), name, static_cast<const void*>(&value),
                                       sizeof value),
        "cublasLtMatmulDescSetAttribute");
}
void set(const Preference& preference, cublasLtMatmulPreferenceAttributes_t name, auto value) {
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(), name, &value, sizeof value),
        "cublasLtMatmulPreferenceSetAttribute");
}

/// cuBLASLt is column-major, so it sees each matrix transposed, and is asked for Cᵀ = Bᵀ × Aᵀ.
Layout layout_of(cudaDataType type, std::int64_t rows, std::int64_t columns, bool transposed,
                 std::int64_t row_stride, std::int32_t batches, std::int64_t batch_stride) {
  cublasLtMatrixLayout_t made = nullptr;
  check(cublasLtMatrixLayoutCreate(&made, type, transposed ? rows : columns,
                                   transposed ? columns : rows, row_stride),
        "cublasLtMatrixLayoutCreate");
  Layout layout(made);
  if (batches == 1) return layout;
  set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batches);
  set(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, batch_stride);
  return layout;
}

/// The largest power of two, up to 256, that divides every address whose bits are in `bits`.
std::uint32_t alignment_of(std::uintptr_t bits) { return (bits | 256) & -(bits | 256); }
std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

struct Alignments {
  std::uint32_t a, b, c;
};

struct Plan {
  Operation operation;
  Layout a, b, c;
  cublasLtMatmulAlgo_t algorithm;
};

Plan make_plan(cublasLtHandle_t handle, const Matmul& s, cudaDataType output, const void* bias,
               Alignments alignments) {
  cublasLtMatmulDesc_t operation = nullptr;
  check(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F),
        "cublasLtMatmulDescCreate");
  Plan plan{Operation(operation),
            layout_of(CUDA_R_16BF, s.m, s.k, s.transpose_a, s.lda, s.batches, s.stride_a),
            layout_of(CUDA_R_16BF, s.k, s.n, s.transpose_b, s.ldb, s.batches, s.stride_b),
            layout_of(output, s.m, s.n, false, s.ldc, s.batches, s.stride_c)};
  set(plan.operation, CUBLASLT_MATMUL_DESC_TRANSA, s.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(plan.operation, CUBLASLT_MATMUL_DESC_TRANSB, s.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (bias != nullptr) {
    set(plan.operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    set(plan.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }

  cublasLtMatmulPreference_t made = nullptr;
  check(cublasLtMatmulPreferenceCreate(&made), "cublasLtMatmulPreferenceCreate");
  const Preference wish(made);
  set(wish, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{workspace_bytes});
  set(wish, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  set(wish, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignments.b);
  set(wish, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignments.a);
  set(wish, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignments.c);
  set(wish, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignments.c);

  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, operation, plan.b.get(), plan.a.get(), plan.c.get(),
                                     plan.c.get(), wish.get(), 1, &best, &found);
  if (status != CUBLAS_STATUS_SUCCESS || found == 0) {
    throw std::runtime_error("cuBLASLt has no bf16 kernel for m " + std::to_string(s.m) + ", n " +
                             std::to_string(s.n) + ", k " + std::to_string(s.k) +
                             " on this GPU: " + cublasLtGetStatusString(status));
  }
  plan.algorithm = best.algo;
  return plan;
}

}  // namespace

class Blas::State {
 public:
  State() {
    cublasLtHandle_t handle = nullptr;
    check(cublasLtCreate(&handle), "cublasLtCreate");
    handle_.reset(handle);
    void* workspace = nullptr;
    check_cuda(cudaMalloc(&workspace, workspace_bytes), "cudaMalloc of cuBLASLt's workspace");
    workspace_.reset(workspace);
  }

  void run(Matmul s, const void* a, const void* b, void* c, cudaDataType output, const void* bias,
           cudaStream_t stream) {
    if (s.m == 0 || s.n == 0 || s.batches == 0) return;
    for (std::int64_t* stride : {&s.stride_a, &s.stride_b, &s.stride_c}) {
      if (*stride == Matmul::shared) *stride = 0;
    }
    if (a == nullptr || b == nullptr || c == nullptr) {
      throw std::invalid_argument("matmul was given a null matrix");
    }
    // A kernel must suit the start of every batch.
    const auto step = [&](std::int64_t bytes) { return s.batches > 1 ? bytes : 0; };
    const int output_bytes = output == CUDA_R_32F ? 4 : 2;
    const Alignments aligned{
        alignment_of(address(a) | step(s.stride_a * 2)),
        alignment_of(address(b) | step(s.stride_b * 2)),
        alignment_of(address(c) | step(s.stride_c * output_bytes) | address(bias))};
    const Key key{s.m,       s.n,       s.k,       s.transpose_a, s.transpose_b,  s.lda,
                  s.ldb,     s.ldc,     s.batches, s.stride_a,    s.stride_b,     s.stride_c,
                  aligned.a, aligned.b, aligned.c, output,        bias != nullptr};
    auto known = plans_.find(key);
    if (known == plans_.end()) {
      known = plans_.emplace(key, make_plan(handle_.get(), s, output, bias, aligned)).first;
    }
    const Plan& plan = known->second;
    if (bias != nullptr) set(plan.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    const float alpha = 1;
    const float beta = s.accumulate ? 1 : 0;
    check(cublasLtMatmul(handle_.get(), plan.operation.get(), &alpha, b, plan.b.get(), a,
                         plan.a.get(), &beta, c, plan.c.get(), c, plan.c.get(), &plan.algorithm,
                         workspace_.get(), workspace_bytes, stream),
          "cublasLtMatmul");
  }

 private:
  using Key = std::array<std::int64_t, 17>;

  Owned<cublasLtHandle_t, cublasLtDestroy> handle_;
  Owned<void*, cudaFree> workspace_;
  std::map<Key, Plan> plans_;
};

Blas::Blas() : state_(std::make_unique<State>()) {}
Blas::Blas(Blas&&) noexcept = default;
Blas& Blas::operator=(Blas&&) noexcept = default;
Blas::~Blas() = default;

void Blas::matmul(const Matmul& shape, const __nv_bfloat16* a, const __nv_bfloat16* b,
                  __nv_bfloat16* c, cudaStream_t stream, const __nv_bfloat16* bias) {
  state_->run(resolved(shape), a, b, c, CUDA_R_16BF, bias, stream);
}

void Blas::matmul(const Matmul& shape, const __nv_bfloat16* a, const __nv_bfloat16* b, float* c,
                  cudaStream_t stream, const float* bias) {
  state_->run(resolved(shape), a, b, c, CUDA_R_32F, bias, stream);
}

}  // namespace kernels
