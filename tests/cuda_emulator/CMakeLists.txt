# basilar._cuda_emulator: the sources of basilar._cuda, compiled against cuda_runtime.h here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/cpp/src/sparse/cuda/*.cpp
  ${PROJECT_SOURCE_DIR}/cpp/src/runtime/cuda/*.cpp)
basilar_add_cuda_module(_cuda_emulator ${sources})
target_include_directories(_cuda_emulator BEFORE PRIVATE .)
target_compile_definitions(_cuda_emulator PRIVATE BASILAR_CUDA_ARCHITECTURES="the host")
target_compile_options(_cuda_emulator PRIVATE -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(_cuda_emulator PRIVATE basilar)

# nvcc fuses multiplies with adds, which moves spikes, so the tests' bounds must hold with that.
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"fma\"); }" BASILAR_HOST_HAS_FMA)
set_source_files_properties(kernels.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;$<$<BOOL:${BASILAR_HOST_HAS_FMA}>:-mfma>")
