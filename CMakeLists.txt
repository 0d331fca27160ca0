cmake_minimum_required(VERSION 3.18)
project(gramask LANGUAGES CXX)

option(GRAMASK_WERROR "Treat compiler warnings as errors" OFF)
set(GRAMASK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp)
if(GRAMASK_SANITIZE)
  nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
  target_compile_options(_core PRIVATE -O0 -g1 -fsanitize=${GRAMASK_SANITIZE}
                                       -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(_core PRIVATE -fsanitize=${GRAMASK_SANITIZE})
else()
  nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS LTO ${sources})
endif()
target_include_directories(_core PRIVATE core)
# Reading these again for each file takes much of the build's time.
target_precompile_headers(_core PRIVATE <algorithm> <array> <atomic> <chrono> <condition_variable>
  <set> <functional> <map> <memory> <mutex> <optional> <ranges> <span> <stdexcept> <string>
  <thread> <unordered_map> <unordered_set> <vector>)
target_link_libraries(_core PRIVATE Threads::Threads)
target_compile_options(_core PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                     $<$<BOOL:${GRAMASK_WERROR}>:-Werror>)

install(TARGETS _core LIBRARY DESTINATION gramask)
