cmake_minimum_required(VERSION 3.18)
project(gramask LANGUAGES CXX)

option(GRAMASK_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS LTO ${sources})
target_include_directories(_core PRIVATE core)
target_link_libraries(_core PRIVATE Threads::Threads)
target_compile_options(_core PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                     $<$<BOOL:${GRAMASK_WERROR}>:-Werror>)

install(TARGETS _core LIBRARY DESTINATION gramask)
