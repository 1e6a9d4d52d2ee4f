# drover-portal, with its OpenAPI fragments and its pages built in.
function(drover_embed table folder)
    set(script ${CMAKE_CURRENT_SOURCE_DIR}/portal/embed.cmake)
    add_custom_command(OUTPUT ${generated}/${table}.c
        COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DTABLE=${table}
            -DOUTPUT=${generated}/${table}.c -P ${script}
        DEPENDS ${script} ${ARGN})
    target_sources(drover_portal PRIVATE ${generated}/${table}.c)
endfunction()

drover_program(drover-portal portal)
file(GLOB fragments CONFIGURE_DEPENDS portal/openapi/*)
drover_embed(embedded_openapi ${CMAKE_CURRENT_SOURCE_DIR}/portal/openapi ${fragments})

set(web ${PROJECT_SOURCE_DIR}/web)
set(pages ${PROJECT_BINARY_DIR}/pages)
find_program(NODE node)
file(GLOB bundler CONFIGURE_DEPENDS ${web}/node_modules/esbuild/package.json)
if(NODE AND bundler)
    file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${web}/src/*)
    list(REMOVE_ITEM page_sources ${web}/src/api/schema.ts)
    add_custom_command(OUTPUT ${pages}/index.html COMMAND ${NODE} ${web}/build.js ${pages}
        DEPENDS ${page_sources} ${web}/build.js ${web}/package-lock.json)
    drover_embed(embedded_pages ${pages} ${pages}/index.html)
else()
    message(WARNING "Node.js or the packages of web/ were not found, so the portal has no pages.")
    drover_embed(embedded_pages ${PROJECT_BINARY_DIR}/no-pages)
endif()
