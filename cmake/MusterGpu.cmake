# Defines muster::cuda and muster::nccl. They are built where they are used, from source, so that
# they match the CUDA toolkit and the NCCL of that build. `root` holds core/ and fixtures/.

# Sets `result` to the reason why this build cannot have muster::cuda, or to nothing.
function(_muster_why_no_cuda result)
  set(why "")
  if(NOT CUDAToolkit_FOUND)
    set(why "no CUDA toolkit was found (set CUDAToolkit_ROOT)")
  elseif(CUDAToolkit_VERSION VERSION_LESS 11.8)
    set(why "it needs CUDA 11.8 or later, and found ${CUDAToolkit_VERSION} (set CUDAToolkit_ROOT)")
  elseif(NOT CUDAToolkit_NVCC_EXECUTABLE)
    set(why "the CUDA toolkit has no nvcc (set CUDAToolkit_ROOT)")
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
    set(why "it needs GCC 11 or later, and found ${CMAKE_CXX_COMPILER_VERSION}")
  endif()
  set(${result} "${why}" PARENT_SCOPE)
endfunction()

# Sets MUSTER_CUPTI_HEADERS and MUSTER_CUPTI_LIBRARY, from the toolkit alone.
function(_muster_find_cupti)
  if(NOT CUDAToolkit_FOUND OR CUDAToolkit_VERSION_MAJOR LESS 12)
    return()
  endif()
  set(extras "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI" "${CUDAToolkit_BIN_DIR}/../extras/CUPTI")
  find_path(MUSTER_CUPTI_HEADERS cupti.h NO_DEFAULT_PATH
            PATHS ${CUDAToolkit_INCLUDE_DIRS} ${extras} PATH_SUFFIXES include)
  find_library(MUSTER_CUPTI_LIBRARY NAMES cupti libcupti.so.${CUDAToolkit_VERSION_MAJOR}
               HINTS "${CUDAToolkit_LIBRARY_DIR}" ${extras} PATH_SUFFIXES lib64)
  mark_as_advanced(MUSTER_CUPTI_HEADERS MUSTER_CUPTI_LIBRARY)
endfunction()

# Prepares a target for fixtures/trace/collector.cpp.
function(_muster_use_cupti target)
  set(folder "")
  if(MUSTER_CUPTI_LIBRARY)
    cmake_path(GET MUSTER_CUPTI_LIBRARY PARENT_PATH folder)
  endif()
  target_compile_definitions(${target} PRIVATE "MUSTER_CUPTI_FOLDER=\"${folder}\"")
  target_include_directories(${target} SYSTEM PRIVATE ${MUSTER_CUPTI_HEADERS})
endfunction()

# _muster_gpu_library(name root source...), with the sources' paths from fixtures/.
function(_muster_gpu_library name root)
  add_library(muster_${name} STATIC EXCLUDE_FROM_ALL)
  add_library(muster::${name} ALIAS muster_${name})
  foreach(source IN LISTS ARGN)
    target_sources(muster_${name} PRIVATE "${root}/fixtures/${source}")
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME batch)
    set_property(SOURCE "${root}/fixtures/${source}" PROPERTY UNITY_GROUP "${batch}")
  endforeach()
  target_include_directories(muster_${name} BEFORE PRIVATE "${root}")
  target_link_libraries(muster_${name} PRIVATE muster::core)
  target_compile_features(muster_${name} PRIVATE cxx_std_20)
  # Whatever the project's own flags, the matchers must see NaN, the recorder must be visible to
  # other libraries, and the null stream must be the legacy one.
  target_compile_options(muster_${name} PRIVATE -fno-fast-math -ffp-contract=off -fexceptions -frtti
                         -fvisibility=default -UCUDA_API_PER_THREAD_DEFAULT_STREAM)
  set_target_properties(muster_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()

# nvcc is called directly, so that the project need not enable CUDA as a language, and its choice of
# architectures and its flags, such as --use_fast_math, stay its own.
function(_muster_add_kernels root nvcc_options)
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND nvcc_options -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  elseif(CMAKE_CUDA_FLAGS MATCHES "(-ccbin|--compiler-bindir)[= ]+([^ ]+)")
    list(APPEND nvcc_options -ccbin "${CMAKE_MATCH_2}")
  elseif(NOT CMAKE_CUDA_COMPILER_LOADED)
    list(APPEND nvcc_options -ccbin "${CMAKE_CXX_COMPILER}")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/muster_kernels")
  file(MAKE_DIRECTORY "${folder}")
  set(headers "$<TARGET_PROPERTY:muster::rank,INTERFACE_INCLUDE_DIRECTORIES>")
  foreach(source IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "${source}" name)
    set(object "${folder}/${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND ${CMAKE_CUDA_COMPILER_LAUNCHER} "${CUDAToolkit_NVCC_EXECUTABLE}" ${nvcc_options}
              -std=c++17 -O2 -arch=all-major -Wno-deprecated-gpu-targets -allow-unsupported-compiler
              -Xcompiler=-fPIC "-I${root}" "-I$<JOIN:${headers},;-I>"
              -MD -MF "${object}.d" -c "${root}/fixtures/${source}" -o "${object}"
      DEPENDS "${root}/fixtures/${source}" "${CUDAToolkit_NVCC_EXECUTABLE}"
      DEPFILE "${object}.d"
      COMMENT "Building muster's kernels in ${source}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(muster_cuda PRIVATE "${object}")
  endforeach()
endfunction()

# _muster_add_cuda_target(root with_cupti [nvcc option...])
function(_muster_add_cuda_target root with_cupti)
  set(collector trace/no_collector.cpp)
  if(with_cupti)
    set(collector trace/collector.cpp trace/cupti_library.cpp)
  endif()
  _muster_gpu_library(cuda "${root}"
    cuda/abort.cpp cuda/device.cpp cuda/device_lists.cpp cuda/steps.cpp cuda/wait.cpp
    cuda/data/allocation.cpp cuda/data/comparison.cpp cuda/data/draw.cpp cuda/data/element.cpp
    cuda/data/explain.cpp cuda/data/guarded_memory.cpp cuda/data/patterns.cpp cuda/data/sampler.cpp
    cuda/data/scan.cpp
    cuda/timing/device_facts.cpp cuda/timing/escapes.cpp cuda/timing/gpu_timer.cpp
    trace/recorded.cpp trace/scope.cpp trace/timed_work.cpp ${collector})
  _muster_add_kernels("${root}" "${ARGN}" cuda/data/kernels.cu cuda/timing/kernels.cu trace/exchange.cu)
  if(with_cupti)
    _muster_use_cupti(muster_cuda)
  endif()
  target_link_libraries(muster_cuda PUBLIC muster::rank CUDA::cudart_static INTERFACE muster_gtest)
  # Nothing refers to the code that takes part in steps, so the linker is told to keep it.
  target_link_options(muster_cuda INTERFACE "$<HOST_LINK:LINKER:--undefined=muster_cuda_steps>")
endfunction()

function(_muster_add_nccl_target root)
  _muster_gpu_library(nccl "${root}"
    nccl/comm.cpp nccl/errors.cpp calls/late_children.cpp calls/nccl.cpp calls/recorder.cpp)
  target_link_libraries(muster_nccl PUBLIC muster_cuda MusterNccl::nccl)
  # The toolkit's folder may hold the nccl.h of another version. This one is searched before it.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/muster_nccl_header")
  file(CONFIGURE OUTPUT "${folder}/nccl.h" @ONLY
       CONTENT "#pragma GCC system_header\n#include \"@MusterNccl_INCLUDE_DIR@/nccl.h\"\n")
  target_include_directories(muster_nccl PUBLIC "${folder}")
  # The recorder must be linked although nothing refers to it, and its nccl* functions must be
  # exported, so that they also take the calls of libraries that are opened later.
  target_link_options(muster_nccl INTERFACE
    "$<HOST_LINK:LINKER:--undefined=muster_nccl_steps>"
    "$<HOST_LINK:LINKER:--undefined=muster_nccl_interposed>"
    "$<HOST_LINK:LINKER:--export-dynamic-symbol=nccl*>")
endfunction()

# What an installed package adds: its sources are not the project's to lint or to debug.
function(_muster_build_as_installed target)
  target_compile_options(${target} PRIVATE -O2 -w)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP CXX_CLANG_TIDY "")
endfunction()

# For muster-config.cmake, once it has looked for the toolkit and NCCL. Sets muster_cuda_FOUND,
# muster_nccl_FOUND, and in _muster_why_not what the first that is missing lacks.
function(_muster_add_installed_gpu_targets root)
  _muster_why_no_cuda(why)
  if(why)
    set(why "There is no muster::cuda or muster::nccl: ${why}")
  elseif(NOT TARGET muster_cuda)
    _muster_find_cupti()
    _muster_add_cuda_target("${root}" "${MUSTER_CUPTI_HEADERS}")
    _muster_build_as_installed(muster_cuda)
  endif()
  if(NOT why AND NOT MusterNccl_FOUND)
    set(why "There is no muster::nccl: it needs NCCL 2.18 or later (set NCCL_ROOT)")
    if(MusterNccl_VERSION)
      string(APPEND why ", and found ${MusterNccl_VERSION}")
    endif()
  elseif(NOT why AND NOT TARGET muster_nccl)
    _muster_add_nccl_target("${root}")
    _muster_build_as_installed(muster_nccl)
  endif()
  foreach(name IN ITEMS cuda nccl)
    set(muster_${name}_FOUND FALSE PARENT_SCOPE)
    if(TARGET muster_${name})
      set(muster_${name}_FOUND TRUE PARENT_SCOPE)
    endif()
  endforeach()
  set(_muster_why_not "${why}" PARENT_SCOPE)
endfunction()
