set(runtime ${PROJECT_SOURCE_DIR}/cpp/src/runtime/cuda)
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu learning/*.cpp ${runtime}/*.cpp)
if(BUILD_SHARED_LIBS)
  # The GPU code calls private functions, so it goes into the same library.
  set(compiled basilar_cuda_objects)
  add_library(${compiled} OBJECT ${sources})
  target_link_libraries(basilar PRIVATE $<BUILD_LOCAL_INTERFACE:${compiled}>)
  set_target_properties(basilar PROPERTIES CUDA_RUNTIME_LIBRARY None)
  add_library(basilar_cuda INTERFACE)
else()
  set(compiled basilar_cuda)
  add_library(${compiled} ${sources})
endif()
add_library(basilar::cuda ALIAS basilar_cuda)
basilar_library_settings(${compiled})
set_target_properties(${compiled} PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
target_include_directories(${compiled} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(${compiled} PRIVATE
  $<BUILD_INTERFACE:${BASILAR_CUDART}> $<INSTALL_INTERFACE:basilar::cudart>
  Threads::Threads ${CMAKE_DL_LIBS} rt)
target_link_libraries(basilar_cuda INTERFACE basilar)
target_compile_options(${compiled} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--ftz=true;--threads=0>")

list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
string(REGEX REPLACE "([0-9]+[a-z]?)( |$)" "sm_\\1 PTX_\\1\\2" architectures "${architectures}")
string(REGEX REPLACE "([0-9]+[a-z]?)-real" "sm_\\1" architectures "${architectures}")
string(REGEX REPLACE "([0-9]+[a-z]?)-virtual" "PTX_\\1" architectures "${architectures}")
set_source_files_properties(${runtime}/device.cpp PROPERTIES
  COMPILE_DEFINITIONS BASILAR_CUDA_ARCHITECTURES="${architectures}")
