# Built with the tests, or when asked for by name.
add_executable(drover-bench-history main.c invention.c)
target_link_libraries(drover-bench-history PRIVATE drover_store m)
if(NOT DROVER_TESTS)
    set_target_properties(drover-bench-history PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
