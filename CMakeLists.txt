cmake_minimum_required(VERSION 3.18)
project(gramask LANGUAGES CXX)

option(GRAMASK_WERROR "Treat compiler warnings as errors" OFF)
set(GRAMASK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release release)
option(GRAMASK_UNITY "Compile in a few large units: faster from scratch, slower after an edit"
       ${release})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Set before any target, so that nanobind's own library is one unit too.
set(CMAKE_UNITY_BUILD ${GRAMASK_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp)
if(GRAMASK_SANITIZE)
  add_compile_options(-O0)
  nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
  target_compile_options(_core PRIVATE -g1 -fsanitize=${GRAMASK_SANITIZE}
                                       -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(_core PRIVATE -fsanitize=${GRAMASK_SANITIZE})
else()
  nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS LTO ${sources})
endif()
target_include_directories(_core PRIVATE core)
target_link_libraries(_core PRIVATE Threads::Threads)
target_compile_options(_core PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                     $<$<BOOL:${GRAMASK_WERROR}>:-Werror>)

# The files of one unit share their anonymous namespace and their `using enum` declarations, so
# the folders that use NodeKind, TermKind and ItemKind in that way must stay in different units.
function(compile_together unit)
  foreach(folder IN LISTS ARGN)
    file(GLOB files core/${folder}/*.cpp)
    set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()

if(GRAMASK_UNITY)
  set_target_properties(_core PROPERTIES UNITY_BUILD_MODE GROUP)
  compile_together(bindings bindings)
  compile_together(grammar analysis base nodes vocabulary)
  compile_together(masks automata batch masks matcher)
  compile_together(parser budget parser scopes values)
  # GCC takes an included .cpp file for a header that several units might read.
  target_compile_options(_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
else()
  # Reading these again for each file takes much of the build's time.
  target_precompile_headers(_core PRIVATE <algorithm> <array> <atomic> <chrono>
    <condition_variable> <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span>
    <stdexcept> <string> <thread> <unordered_map> <unordered_set> <vector>)
endif()

install(TARGETS _core LIBRARY DESTINATION gramask)
