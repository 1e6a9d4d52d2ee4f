# The .deb and .rpm packages. Only they write outside the prefix.
foreach(shell sh csh)
    install(CODE "
        if(DEFINED ENV{DROVER_PACKAGING})
            file(INSTALL \"${staged}/drover-commands.${shell}\" DESTINATION /etc/profile.d)
        endif()" COMPONENT commands)
endforeach()

set(CPACK_PACKAGE_CONTACT "The Drover project")
set(CPACK_PACKAGE_VENDOR "The Drover project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs a shared research cluster from one site file")
set(CPACK_COMPONENTS_ALL drover commands)
set(CPACK_COMPONENT_DROVER_DESCRIPTION "The controller, agent, portal, PAM module and drover command.")
set(CPACK_COMPONENT_COMMANDS_DESCRIPTION
    "Puts Drover's sbatch, qsub and the other commands of Slurm, PBS and Grid Engine on the PATH.")
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_DROVER_PACKAGE_NAME drover)
set(CPACK_DEBIAN_DROVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_DROVER_PACKAGE_DEPENDS "passwd, tzdata")
set(CPACK_DEBIAN_DROVER_PACKAGE_SUGGESTS "drover-commands, lmod, rclone, restic")
set(CPACK_DEBIAN_DROVER_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/postinst)
set(CPACK_DEBIAN_COMMANDS_PACKAGE_DEPENDS "drover (= ${PROJECT_VERSION})")

set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_MAIN_COMPONENT drover)
set(CPACK_RPM_DROVER_PACKAGE_REQUIRES "shadow-utils, tzdata")
set(CPACK_RPM_DROVER_POST_INSTALL_SCRIPT_FILE ${CMAKE_CURRENT_SOURCE_DIR}/postinst)
set(CPACK_RPM_COMMANDS_PACKAGE_REQUIRES "drover = ${PROJECT_VERSION}")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /etc/profile.d /usr/lib/systemd
    /usr/lib/systemd/system /usr/share/bash-completion /usr/share/bash-completion/completions
    /usr/share/man /usr/share/man/man1 /usr/share/zsh /usr/share/zsh/site-functions)

include(CPack)
