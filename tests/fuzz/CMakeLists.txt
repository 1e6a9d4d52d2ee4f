set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Without DROVER_FUZZ the targets are only listed, so that clang-tidy knows how to read them.
add_library(fuzz_helpers STATIC EXCLUDE_FROM_ALL busy.c)
target_link_libraries(fuzz_helpers PUBLIC core_helpers drover_cli)
add_custom_target(fuzzers)

function(drover_fuzzer name)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz_${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
endfunction()

foreach(name wire slurm pbs sge formats)
    drover_fuzzer(${name} fuzz_helpers)
endforeach()
drover_fuzzer(lists drover_dialect)
drover_fuzzer(site drover_convert drover_core)
drover_fuzzer(slurm_conf drover_convert)
drover_fuzzer(trace drover_sim)
drover_fuzzer(pmi drover_mpi)
# Not the portal's library, which would need its pages built.
drover_fuzzer(app_proxy drover_model PkgConfig::event PkgConfig::glib)
foreach(name body crossing head)
    target_sources(fuzz_app_proxy PRIVATE ${PROJECT_SOURCE_DIR}/src/portal/apps/${name}.c)
endforeach()
