# Finds the libraries of the host code. Whatever is missing or too old gets a line in MUSTER_LACKS,
# and its Debian packages in MUSTER_LACKING_PACKAGES, for ci/install.sh. Not installed.

set(MUSTER_LACKS "")
set(MUSTER_LACKING_PACKAGES "")

# muster_lacks(what found [package...])
macro(muster_lacks what found)
  if("${found}" STREQUAL "")
    string(APPEND MUSTER_LACKS "  ${what} or later, and found none\n")
  else()
    string(APPEND MUSTER_LACKS "  ${what} or later, and found ${found}\n")
  endif()
  list(APPEND MUSTER_LACKING_PACKAGES ${ARGN})
endmacro()

# muster_find_package(name version package...)
macro(muster_find_package name version)
  find_package(${name} ${version} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    list(REMOVE_DUPLICATES ${name}_CONSIDERED_VERSIONS)
    list(JOIN ${name}_CONSIDERED_VERSIONS ", " found)
    muster_lacks("${name} ${version}" "${found}" ${ARGN})
  endif()
endmacro()

# For a library whose CMake package some distributions leave out. Its version is that of the macros
# MAJOR and MINOR in the files that VERSION_IN matches.
function(muster_find_header variable header name version package)
  cmake_parse_arguments(PARSE_ARGV 5 the "" "MAJOR;MINOR" VERSION_IN)
  find_path(${variable} ${header})
  set(found "")
  if(${variable})
    list(TRANSFORM the_VERSION_IN PREPEND "${${variable}}/")
    file(GLOB files ${the_VERSION_IN})
    foreach(macro IN ITEMS ${the_MAJOR} ${the_MINOR})
      foreach(file IN LISTS files)
        file(STRINGS "${file}" line REGEX "^#define[ \t]+${macro}[ \t]+[0-9]+")
        if(line MATCHES "${macro}[ \t]+([0-9]+)")
          list(APPEND found ${CMAKE_MATCH_1})
        endif()
      endforeach()
    endforeach()
    list(JOIN found . found)
  endif()
  if(found STREQUAL "" OR found VERSION_LESS version)
    unset(${variable} CACHE)  # so that the next look finds a newer one
    muster_lacks("${name} ${version}" "${found}" ${package})
    set(MUSTER_LACKS "${MUSTER_LACKS}" PARENT_SCOPE)
    set(MUSTER_LACKING_PACKAGES "${MUSTER_LACKING_PACKAGES}" PARENT_SCOPE)
  endif()
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  muster_lacks("g++ 11" "${CMAKE_CXX_COMPILER_VERSION}")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
  muster_lacks("clang 14" "${CMAKE_CXX_COMPILER_VERSION}")
endif()

# The compiler's own, which may be older than the machine's.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -E -dM -x c++ -include features.h /dev/null
                OUTPUT_VARIABLE macros ERROR_QUIET)
if(NOT macros MATCHES "#define __GLIBC_MINOR__ ([0-9]+)")
  muster_lacks("glibc 2.28" "")
elseif(CMAKE_MATCH_1 LESS 28)
  muster_lacks("glibc 2.28" "2.${CMAKE_MATCH_1}")
endif()

# CMake would prefer the system's libraries, whose folder would then hide the compiler's libstdc++.
if(NOT "$ENV{CONDA_PREFIX}" STREQUAL "")
  string(FIND "${CMAKE_CXX_COMPILER}" "$ENV{CONDA_PREFIX}/" place)
  if(place EQUAL 0)
    list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
  endif()
endif()

muster_find_package(Boost 1.74 libboost-dev)
muster_find_package(fmt 8 libfmt-dev)
muster_find_package(nlohmann_json 3.10 nlohmann-json3-dev)
muster_find_package(CLI11 2.1 libcli11-dev)
if(NOT TARGET GTest::gmock)
  muster_find_package(GTest 1.11 libgtest-dev libgmock-dev)
  if(GTest_FOUND AND NOT TARGET GTest::gmock)
    muster_lacks("GoogleMock 1.11" "" libgmock-dev)
  endif()
endif()

muster_find_header(MUSTER_RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h RapidJSON 1.1 rapidjson-dev
  VERSION_IN rapidjson/rapidjson.h MAJOR RAPIDJSON_MAJOR_VERSION MINOR RAPIDJSON_MINOR_VERSION)
# Headers only, so that the runner needs no further shared library.
muster_find_header(MUSTER_TOML_INCLUDE_DIR toml++/toml.h toml++ 3 libtomlplusplus-dev
  VERSION_IN toml++/toml.h toml++/*version.h toml++/impl/version.h* MAJOR TOML_LIB_MAJOR MINOR TOML_LIB_MINOR)

if(NOT TARGET tinyxml2::tinyxml2)
  muster_find_header(MUSTER_TINYXML2_INCLUDE_DIR tinyxml2.h tinyxml2 9 libtinyxml2-dev
    VERSION_IN tinyxml2.h MAJOR TINYXML2_MAJOR_VERSION MINOR TINYXML2_MINOR_VERSION)
  if(MUSTER_TINYXML2_INCLUDE_DIR)
    find_library(MUSTER_TINYXML2_LIBRARY tinyxml2 REQUIRED)
    add_library(tinyxml2::tinyxml2 UNKNOWN IMPORTED)
    set_target_properties(tinyxml2::tinyxml2 PROPERTIES
      IMPORTED_LOCATION "${MUSTER_TINYXML2_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${MUSTER_TINYXML2_INCLUDE_DIR}")
  endif()
endif()
