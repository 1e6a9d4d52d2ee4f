# Each folder is one library of all its files but main.c; a main.c makes it a program too.
function(drover_folder folder)
    string(REPLACE "/" "_" name ${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "[/_]main\\.c$")
    add_library(drover_${name} STATIC ${sources})
    target_link_libraries(drover_${name} PUBLIC ${ARGN})
    if(DROVER_COVERAGE AND folder MATCHES "^(core|sched|store|fs)$")
        target_compile_options(drover_${name} PRIVATE --coverage -fprofile-update=atomic)
        target_link_options(drover_${name} PUBLIC --coverage)
    endif()
endfunction()

function(drover_program program folder)
    string(REPLACE "/" "_" name ${folder})
    add_executable(${program} ${folder}/main.c)
    target_link_libraries(${program} PRIVATE drover_${name})
endfunction()

# The schema.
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

# The libraries, with what each may link.
drover_folder(base)
target_include_directories(drover_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
drover_folder(model drover_base drover_schema)
drover_folder(sheet drover_base PkgConfig::protobuf PkgConfig::jansson PkgConfig::utf8proc)
drover_folder(site drover_model PkgConfig::glib PkgConfig::yaml)
drover_folder(dialect drover_model drover_sheet)
drover_folder(sched drover_site m)
drover_folder(core drover_sched PkgConfig::lz4 PkgConfig::xxhash)
drover_folder(store drover_model PkgConfig::glib PkgConfig::sqlite PkgConfig::xxhash
    PkgConfig::zlib)
if(pq_FOUND)
    target_link_libraries(drover_store PUBLIC PkgConfig::pq)
    target_compile_definitions(drover_store PUBLIC DROVER_POSTGRES)
else()
    message(WARNING "libpq 14 or later was not found, so the store can only be SQLite.")
endif()
# Only the daemons use net's event loop, so they link libevent themselves.
drover_folder(net drover_model)
target_include_directories(drover_net PUBLIC ${event_INCLUDE_DIRS})
drover_folder(tls drover_net PkgConfig::event PkgConfig::glib PkgConfig::openssl Threads::Threads)
drover_folder(gpu drover_model ${CMAKE_DL_LIBS})
drover_folder(machine drover_gpu PkgConfig::hwloc Threads::Threads)
drover_folder(joblog drover_model PkgConfig::glib PkgConfig::zlib m)
drover_folder(mpi drover_net)
drover_folder(tree PkgConfig::xau drover_net drover_dialect)
drover_folder(controller drover_core drover_store drover_tls drover_dialect
    PkgConfig::jansson Threads::Threads)
drover_folder(agent drover_tls drover_machine PkgConfig::glib)
drover_folder(shepherd drover_net drover_dialect)
drover_folder(step drover_tree drover_mpi)
drover_folder(cli drover_sheet drover_tree)
drover_folder(doorman drover_net drover_dialect PkgConfig::openssl)
if(pam_FOUND)
    target_link_libraries(drover_doorman PUBLIC PkgConfig::pam)
    target_compile_definitions(drover_doorman PRIVATE DROVER_PAM)
endif()
drover_folder(sim drover_joblog drover_core drover_store drover_dialect PkgConfig::jansson m)
drover_folder(why drover_net drover_sheet drover_dialect PkgConfig::glib PkgConfig::jansson)
drover_folder(fleet drover_net drover_sheet drover_site drover_dialect PkgConfig::glib
    ${CSV_LIBRARY} m)
drover_folder(fs drover_net drover_sheet PkgConfig::archive
    PkgConfig::glib PkgConfig::xxhash Threads::Threads)
drover_folder(convert drover_joblog drover_net drover_site drover_dialect PkgConfig::jansson)
drover_folder(demo drover_net drover_site m)
drover_folder(app drover_net drover_sheet drover_site PkgConfig::xau)
drover_folder(admin drover_tls drover_site drover_machine drover_sheet)
drover_folder(api drover_cli drover_site drover_why drover_shepherd drover_step
    PkgConfig::archive PkgConfig::glib m)
drover_folder(portal drover_api drover_site drover_tls PkgConfig::http m)
if(WSLAY_LIBRARY)
    target_link_libraries(drover_portal PUBLIC ${WSLAY_LIBRARY})
    set_source_files_properties(portal/websocket.c PROPERTIES COMPILE_DEFINITIONS DROVER_WSLAY)
else()
    message(WARNING "wslay was not found, so the portal has no terminal and no other WebSocket.")
endif()

# The programs.
foreach(folder admin agent app controller convert demo doorman fleet fs shepherd sim step why)
    drover_program(drover-${folder} ${folder})
endforeach()
drover_program(drover-valet api)
add_executable(drover-gpu-check shepherd/gpu_check_main.c)
target_link_libraries(drover-gpu-check PRIVATE drover_gpu)
include(portal/portal.cmake)
# Apart, so that the other commands load no database library.
add_executable(drover-store admin/store/main.c)
target_link_libraries(drover-store PRIVATE drover_admin drover_store drover_core drover_sheet)
if(pmix_FOUND)
    drover_folder(pmix drover_net PkgConfig::event PkgConfig::pmix Threads::Threads)
    drover_program(drover-pmix pmix)
else()
    message(WARNING "OpenPMIx was not found, so srun cannot start Open MPI programs; mpirun can.")
endif()

# What they find beside themselves.
configure_file(model/drover-modules.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/drover-modules.sh COPYONLY)
foreach(app desktop jupyter)
    configure_file(../apps/${app}.yaml ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/apps/${app}.yaml COPYONLY)
endforeach()
foreach(site grex graham mahone mercury ganymede2)
    configure_file(../examples/sites/${site}.yaml ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sites/${site}.yaml
        COPYONLY)
endforeach()

# The commands: one program under many names, but for two that must start sooner still.
drover_program(drover cli)
# Relocating its tables would be a tenth of a command's time. It has no privilege to protect.
target_link_options(drover PRIVATE -no-pie)

find_file(STATIC_LIBC libc.a PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
function(drover_link_statically program how)
    if(STATIC_LIBC AND protobuf_FILE MATCHES "\\.a$" AND NOT DROVER_SANITIZE)
        # The linker's warnings are of calls that would still need shared libraries.
        target_link_options(${program} PRIVATE ${how} LINKER:--fatal-warnings)
    endif()
endfunction()

# Trivial jobs then run about a tenth faster. Its addresses stay random, since it runs as root.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -static-pie)
check_c_source_compiles("const char *text = \"\"; int main(void) { return *text; }" HAS_STATIC_PIE)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
check_c_source_compiles("#ifndef __PIE__\n#error\n#endif\nint main(void) {}" COMPILES_AS_PIE)
if(HAS_STATIC_PIE AND COMPILES_AS_PIE)
    drover_link_statically(drover-shepherd -static-pie)
endif()

foreach(command sbatch qsub)
    add_executable(${command} cli/${command}_main.c)
    target_link_libraries(${command} PRIVATE drover_cli)
    target_link_options(${command} PRIVATE -no-pie)
    drover_link_statically(${command} -static)
endforeach()

set(links sacct sacctmgr salloc sattach sbcast scancel scontrol scrontab sdiag seff sinfo
    sprio squeue sreport srun sshare sstat
    qalter qdel qhold qrls qstat pbs_tmrsh pbsdsh pbsnodes qrerun qselect qsig
    qacct qconf qhost qlogin qmod qrsh)
set(DROVER_COMMAND_NAMES sbatch qsub ${links} PARENT_SCOPE)
foreach(command ${links})
    add_custom_command(TARGET drover POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E create_symlink drover $<TARGET_FILE_DIR:drover>/${command})
endforeach()

# MPI launchers look for $SGE_ROOT/bin/$ARC/qrsh, and a job's SGE_ROOT is the folder sge.
set(sge_bin $<TARGET_FILE_DIR:drover>/sge/bin/lx-$<IF:$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>,arm64,amd64>)
add_custom_command(TARGET drover POST_BUILD COMMAND ${CMAKE_COMMAND} -E make_directory ${sge_bin})
foreach(command qacct qalter qconf qdel qhold qhost qlogin qmod qrls qrsh qstat qsub)
    add_custom_command(TARGET drover POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E create_symlink ../../../${command} ${sge_bin}/${command})
endforeach()

# sshd loads this, so it has position-independent copies of what it uses, and no sanitizer.
if(pam_FOUND)
    file(GLOB pam_sources CONFIGURE_DEPENDS pam/*.c base/*.c)
    add_library(pam_drover MODULE ${pam_sources} ${schema_code}
        model/release.c model/wire.c net/dial.c net/frame.c net/unix.c)
    add_dependencies(pam_drover drover_schema)
    set_target_properties(pam_drover PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    target_include_directories(pam_drover PRIVATE . ${generated} ${protobuf_INCLUDE_DIRS})
    target_compile_options(pam_drover PRIVATE -fno-sanitize=all)
    target_link_options(pam_drover PRIVATE -fno-sanitize=all LINKER:-z,defs)
    target_link_libraries(pam_drover PRIVATE pam ${protobuf_LINK_LIBRARIES})
else()
    message(WARNING "PAM was not found, so there is no pam_drover, and the portal takes no passwords.")
endif()
