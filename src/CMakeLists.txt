# Each folder is one library of all its files but main.c; a main.c makes it a program too.
function(drover_folder folder)
    string(REPLACE "/" "_" name ${folder})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    add_library(drover_${name} STATIC ${sources})
    target_link_libraries(drover_${name} PUBLIC ${ARGN})
endfunction()

function(drover_program program folder)
    string(REPLACE "/" "_" name ${folder})
    add_executable(${program} ${folder}/main.c)
    target_link_libraries(${program} PRIVATE drover_${name})
endfunction()

find_program(PROTOC protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} model/*.proto)
list(TRANSFORM schemas REPLACE "(.+)\\.proto" "${generated}/\\1.pb-c.c" OUTPUT_VARIABLE schema_code)
list(TRANSFORM schema_code REPLACE "\\.c$" ".h" OUTPUT_VARIABLE schema_headers)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
    OUTPUT ${schema_code} ${schema_headers}
    COMMAND ${PROTOC} --c_out=${generated} ${schemas}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${schemas})
add_library(drover_schema STATIC ${schema_code} ${schema_headers})
target_include_directories(drover_schema PUBLIC ${generated})
target_link_libraries(drover_schema PUBLIC PkgConfig::protobuf)

drover_folder(base)
target_include_directories(drover_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
drover_folder(model drover_base drover_schema)
drover_folder(site drover_model PkgConfig::glib PkgConfig::yaml)
drover_folder(dialect/slurm drover_model)
drover_folder(sched drover_site)
drover_folder(core drover_sched)
drover_folder(store drover_model PkgConfig::glib PkgConfig::sqlite PkgConfig::xxhash)
drover_folder(net drover_model PkgConfig::event)
drover_folder(tls drover_net PkgConfig::glib PkgConfig::openssl Threads::Threads)
drover_folder(controller drover_core drover_store drover_tls Threads::Threads)
drover_folder(agent drover_tls PkgConfig::glib)
drover_folder(shepherd drover_net drover_dialect_slurm)
drover_folder(cli drover_net drover_dialect_slurm)
drover_folder(admin drover_tls drover_site PkgConfig::hwloc)

drover_program(drover-controller controller)
drover_program(drover-agent agent)
drover_program(drover-shepherd shepherd)
drover_program(drover-admin admin)
drover_program(drover cli)
# Relocating its tables would be a tenth of a command's time. It has no privilege to protect.
target_link_options(drover PRIVATE -no-pie)

foreach(command sacct sbatch scancel scontrol sinfo squeue)
    add_custom_command(TARGET drover POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E create_symlink drover $<TARGET_FILE_DIR:drover>/${command})
endforeach()
