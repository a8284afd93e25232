# Configures only if the CUDA compiler can compile the kernels. See ../find_cuda.cmake.
cmake_minimum_required(VERSION 3.26)
project(probe LANGUAGES CXX)
include(../toolkit.cmake)

set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(source "${PROJECT_SOURCE_DIR}/../../..")
try_compile(compiles SOURCES "${source}/sparse/cuda/kernels.cu" CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON
  CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${source};${source}/../include" OUTPUT_VARIABLE output)
if(NOT compiles)
  message(FATAL_ERROR "The kernels do not compile.\n${output}")
endif()
