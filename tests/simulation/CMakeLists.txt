set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.c)
# Not the agent's whole library, which has some names that the core's has too.
add_executable(simulation ${sources} ${PROJECT_SOURCE_DIR}/src/agent/attempts.c)
target_link_libraries(simulation PRIVATE drover_controller m)

# The seeds are fixed, so these cannot fail by chance.
add_test(NAME simulation/seeds COMMAND simulation 1 200)
add_test(NAME simulation/replay
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-replay $<TARGET_FILE:simulation>)
