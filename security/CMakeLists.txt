add_subdirectory(mode)
add_subdirectory(pki)
add_subdirectory(preflight)
add_subdirectory(sandbox)
