cmake_minimum_required(VERSION 3.26)
project(basilar VERSION 0.3.0 LANGUAGES CXX)

option(BASILAR_PYTHON "Build the Python extension" OFF)
option(BASILAR_TESTS "Build the C++ tests" OFF)
option(BASILAR_INSTALL "Install the headers, the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
set(cuda_default OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(cuda_default AUTO)
endif()
set(BASILAR_CUDA ${cuda_default} CACHE STRING "Build the CUDA LCA: ON, OFF, or AUTO for when nvcc works")
option(BASILAR_CUDA_EMULATOR "Build the CUDA LCA for the host too, for the Python tests" OFF)
option(BASILAR_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(BASILAR_PYTHON)
  # The extensions call private functions.
  set(BUILD_SHARED_LIBS OFF)
endif()

if(BASILAR_TESTS)
  enable_testing()
endif()

add_subdirectory(third_party)
add_subdirectory(cpp)
