add_subdirectory(preflight)
add_subdirectory(sandbox)
