# lbdrift, with each of its allocations failed in turn. See test_out_of_memory.py.
add_executable(lbdrift_starved starve.c ${PROJECT_SOURCE_DIR}/sidecar/main.c)
target_link_libraries(lbdrift_starved PRIVATE lbdrift_core)
target_link_options(lbdrift_starved PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
set_target_properties(lbdrift_starved PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
