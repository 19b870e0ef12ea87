cmake_minimum_required(VERSION 3.18)
project(lbdrift VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Finds cloud load balancers that differ from their Kubernetes Services")

option(LBDRIFT_TESTS "Build the unit tests and test programs; needs cmocka" OFF)
option(LBDRIFT_FUZZ "Build the libFuzzer targets; needs clang" OFF)
option(LBDRIFT_SANITIZE "Build with ASan and UBSan" OFF)
option(LBDRIFT_STATIC "Link a static binary; deploy/release provides the libraries for it" OFF)
option(LBDRIFT_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(CheckPIESupported)
check_pie_supported()

find_package(CURL 7.87 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto SSL)
find_package(EXPAT REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CARES_LIBRARY cares REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)
find_library(EV_LIBRARY ev REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

# Later releases of c-ares deprecate calls whose replacements Debian 12 lacks.
add_compile_definitions(_GNU_SOURCE CARES_NO_DEPRECATED LBDRIFT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wwrite-strings -Wno-missing-field-initializers
                    -fstack-protector-strong
                    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
if(APPLE)
  add_compile_definitions(_DARWIN_C_SOURCE)
else()
  add_compile_options(-fstack-clash-protection)
  add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)
endif()
if(LBDRIFT_STATIC)
  add_compile_definitions(LBDRIFT_STATIC CURL_STATICLIB)
  add_link_options(-static-pie LINKER:--gc-sections)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # Saves 0.7 MB of memory. Debian 12's linker cannot do it for arm64.
    add_link_options(LINKER:-z,pack-relative-relocs)
  endif()
  # An archive does not name the libraries that it needs.
  target_link_libraries(CURL::libcurl INTERFACE OpenSSL::SSL ZLIB::ZLIB ${CARES_LIBRARY})
endif()
if(LBDRIFT_WERROR)
  add_compile_options(-Werror)
endif()
if(LBDRIFT_SANITIZE OR LBDRIFT_FUZZ)
  add_compile_definitions(LBDRIFT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
if(LBDRIFT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# sidecar/ and cloud/ each have their own folder on the include path, and share only include/.
file(GLOB_RECURSE CLOUD_SOURCES CONFIGURE_DEPENDS cloud/*.c)
file(GLOB_RECURSE SIDECAR_SOURCES CONFIGURE_DEPENDS sidecar/*.c)
list(FILTER SIDECAR_SOURCES EXCLUDE REGEX "sidecar/main\\.c$")
set_source_files_properties(${SIDECAR_SOURCES} sidecar/main.c
                            PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/sidecar)
set_source_files_properties(${CLOUD_SOURCES}
                            PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/cloud)

add_library(lbdrift_core STATIC ${SIDECAR_SOURCES} ${CLOUD_SOURCES})
target_include_directories(lbdrift_core PUBLIC include)
target_link_libraries(lbdrift_core PUBLIC CURL::libcurl OpenSSL::Crypto EXPAT::EXPAT ZLIB::ZLIB
                      ${CARES_LIBRARY} ${CJSON_LIBRARY} ${EV_LIBRARY} ${YAML_LIBRARY} m)

add_executable(lbdrift sidecar/main.c)
target_link_libraries(lbdrift PRIVATE lbdrift_core)

if(LBDRIFT_TESTS OR LBDRIFT_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()

include(deploy/package/install.cmake)
