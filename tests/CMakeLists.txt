include_directories(${PROJECT_SOURCE_DIR}/sidecar ${PROJECT_SOURCE_DIR}/cloud unit)

if(LBDRIFT_TESTS)
  find_library(CMOCKA_LIBRARY cmocka REQUIRED)

  # unit/FOLDER/test_NAME.c becomes the program test_FOLDER_NAME. Other sources there are helpers.
  file(GLOB_RECURSE unit_helpers CONFIGURE_DEPENDS unit/*.c)
  list(FILTER unit_helpers EXCLUDE REGEX "/test_[^/]*$")
  add_library(unit_helpers STATIC ${unit_helpers})
  target_link_libraries(unit_helpers PUBLIC lbdrift_core ${CMOCKA_LIBRARY})

  file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/test_*.c)
  foreach(source ${unit_tests})
    string(REGEX REPLACE "^unit/(.*)test_(.*)\\.c$" "test_\\1\\2" name ${source})
    string(REPLACE "/" "_" name ${name})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE unit_helpers)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()

  add_subdirectory(e2e)

  # docs/annotations.md comes from the catalogues; the target annotations_doc writes it again.
  set(annotations_md ${PROJECT_SOURCE_DIR}/docs/annotations.md)
  add_executable(annotations_page reference/annotations_page.c)
  target_link_libraries(annotations_page PRIVATE lbdrift_core)
  set_target_properties(annotations_page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_custom_target(annotations_doc COMMAND annotations_page > ${annotations_md} VERBATIM)
endif()

if(LBDRIFT_FUZZ)
  file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  foreach(source ${fuzz_targets})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE lbdrift_core)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  endforeach()
endif()
