# Built with the tests, or when asked for by name.
add_executable(drover-bench-emulator inputs.c login.c main.c nodes.c tally.c workload.c)
target_include_directories(drover-bench-emulator PRIVATE ..)
target_link_libraries(drover-bench-emulator PRIVATE drover_agent drover_admin drover_cli)
if(NOT DROVER_TESTS)
    set_target_properties(drover-bench-emulator PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
