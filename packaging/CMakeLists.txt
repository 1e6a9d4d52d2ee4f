# Two components. `drover` has all the programs, in a folder that is on nobody's PATH. `commands`
# has the names of Slurm, PBS and Grid Engine in a prefix of their own, so a real Slurm can stay.
set(home lib/drover)
set(commands lib/drover-commands)
set(staged ${CMAKE_CURRENT_BINARY_DIR}/staged)

install(DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ DESTINATION ${home} COMPONENT drover
    FILE_PERMISSIONS OWNER_WRITE OWNER_READ GROUP_READ WORLD_READ)
# Again by name, so that they are executable, and can be stripped.
get_property(targets DIRECTORY ../src PROPERTY BUILDSYSTEM_TARGETS)
foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "EXECUTABLE|MODULE_LIBRARY")
        install(TARGETS ${target} DESTINATION ${home} COMPONENT drover)
    endif()
endforeach()

function(drover_install_link target folder name component)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links)
    file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/links/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${name} DESTINATION ${folder}
        COMPONENT ${component})
endfunction()

drover_install_link(../${home}/drover bin drover drover)
foreach(name ${DROVER_COMMAND_NAMES})
    drover_install_link(../../drover/${name} ${commands}/bin ${name} commands)
endforeach()

# These name the prefix, which `cmake --install --prefix` may change after the build.
function(drover_install_template source folder component)
    get_filename_component(name ${source} NAME)
    install(CODE "
        set(PREFIX \"\${CMAKE_INSTALL_PREFIX}\")
        configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${source}.in\" \"${staged}/${name}\" @ONLY)"
        COMPONENT ${component} ${ARGN})
    install(FILES ${staged}/${name} DESTINATION ${folder} COMPONENT ${component} ${ARGN})
endfunction()

foreach(daemon controller agent portal)
    drover_install_template(systemd/drover-${daemon}.service lib/systemd/system drover)
endforeach()
drover_install_template(drover-commands.sh ${commands} commands)
drover_install_template(drover-commands.csh ${commands} commands)

foreach(component drover commands)
    set(names drover)
    set(manuals share/man)
    if(component STREQUAL "commands")
        set(names ${DROVER_COMMAND_NAMES})
        set(manuals ${commands}/share/man)
    endif()
    list(JOIN names " " names)
    install(CODE "execute_process(COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/write-manuals\"
        \"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\" \"${staged}/${component}/man1\" ${names}
        COMMAND_ERROR_IS_FATAL ANY)" COMPONENT ${component})
    install(DIRECTORY ${staged}/${component}/man1 DESTINATION ${manuals} COMPONENT ${component})
endforeach()

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME drover
    COMPONENT drover)
install(FILES completion.zsh DESTINATION share/zsh/site-functions RENAME _drover COMPONENT drover)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/drover COMPONENT drover)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md DESTINATION share/doc/drover
        COMPONENT drover)

include(packages.cmake)
