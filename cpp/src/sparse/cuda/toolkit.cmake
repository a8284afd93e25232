# Enables CUDA, or stops. FindCUDAToolkit would refuse the nvcc from NVIDIA's Python wheels, which
# have no libcudart.so.
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  # With the static runtime, a program starts on a machine that has no driver.
  find_library(BASILAR_CUDART cudart_static REQUIRED
    HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/lib")
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
else()
  message(FATAL_ERROR "basilar needs nvcc 12 or newer, not ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
