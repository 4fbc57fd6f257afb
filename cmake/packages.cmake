# What `cmake --install` and CPack put where. Each component is one .deb.
set(data share/delta-bench)
set(units lib/systemd/system)

install(TARGETS bench-agent bench-launcher bench-nft-reader DESTINATION bin COMPONENT agent)
install(TARGETS bench-hook DESTINATION lib/delta-bench COMPONENT agent)
install(FILES configs/sysctl/60-delta-bench-agent.conf DESTINATION lib/sysctl.d COMPONENT agent)
install(FILES configs/systemd/delta-bench-agent.service DESTINATION ${units} COMPONENT agent)
install(DIRECTORY configs/network DESTINATION ${data}/configs COMPONENT agent)

install(TARGETS bench-controller DESTINATION bin COMPONENT controller)
set_target_properties(bench-controller PROPERTIES INSTALL_RPATH $ORIGIN/../lib/delta-bench)
install(FILES ${DUCKDB_FOLDER}/libduckdb.so ${DUCKDB_FOLDER}/LICENSE DESTINATION lib/delta-bench
  COMPONENT controller)
install(FILES configs/systemd/delta-bench-controller.service DESTINATION ${units}
  COMPONENT controller)
install(DIRECTORY configs/projects DESTINATION ${data}/configs COMPONENT controller)
install(DIRECTORY harness DESTINATION ${data} COMPONENT controller
  PATTERN __pycache__ EXCLUDE
  PATTERN target EXCLUDE
  PATTERN toolchain PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                WORLD_READ WORLD_EXECUTE)

install(TARGETS benchctl DESTINATION bin COMPONENT cli)
install(DIRECTORY provisioning/remote DESTINATION ${data}/provisioning COMPONENT cli)
install(DIRECTORY provisioning/terraform DESTINATION ${data}/provisioning COMPONENT cli
  FILES_MATCHING PATTERN *.tf PATTERN *.conf PATTERN *.tftpl PATTERN *.sh PATTERN .* EXCLUDE)
install(FILES configs/kubernetes.yaml DESTINATION ${data}/configs COMPONENT cli)
install(DIRECTORY configs/workflows DESTINATION ${data}/configs COMPONENT cli)
set(shell ${PROJECT_BINARY_DIR}/shell)
install(FILES ${shell}/benchctl.1 DESTINATION share/man/man1 COMPONENT cli)
install(FILES ${shell}/benchctl DESTINATION share/bash-completion/completions COMPONENT cli)
install(FILES ${shell}/_benchctl DESTINATION share/zsh/vendor-completions COMPONENT cli)
install(FILES ${shell}/benchctl.fish DESTINATION share/fish/vendor_completions.d COMPONENT cli)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/delta-bench COMPONENT cli)
install(DIRECTORY docs DESTINATION share/doc/delta-bench COMPONENT cli)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "Delta Bench maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Continuous benchmarking for delta-rs")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${DUCKDB_FOLDER})
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_AGENT_PACKAGE_NAME delta-bench-agent)
set(CPACK_DEBIAN_AGENT_DESCRIPTION "The runner, which builds and measures in a sandbox.")
set(CPACK_DEBIAN_AGENT_PACKAGE_DEPENDS
  "binutils, bubblewrap (>= 0.8), ca-certificates, libcap2-bin, linux-perf | linux-tools-generic, passwd, python3, python3-pip")
set(CPACK_DEBIAN_AGENT_PACKAGE_RECOMMENDS "cargo-web, g++, make, nftables")

# It looks releases up in the agent's sandbox.
set(CPACK_DEBIAN_CONTROLLER_PACKAGE_NAME delta-bench-controller)
set(CPACK_DEBIAN_CONTROLLER_DESCRIPTION "The queue, the results, and the delta-rs profile.")
set(CPACK_DEBIAN_CONTROLLER_PACKAGE_DEPENDS "delta-bench-agent (= ${PROJECT_VERSION}), git")

# Without an installation, it starts both services itself.
set(CPACK_DEBIAN_CLI_PACKAGE_NAME delta-bench)
set(CPACK_DEBIAN_CLI_DESCRIPTION "The benchctl command.")
set(CPACK_DEBIAN_CLI_PACKAGE_DEPENDS "delta-bench-controller (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CLI_PACKAGE_RECOMMENDS openssh-client)

foreach(service agent controller)
  set(scripts postinst prerm)
  foreach(script ${scripts})
    configure_file(cmake/debian/${script}.in debian/${service}/${script} @ONLY)
  endforeach()
  list(TRANSFORM scripts PREPEND ${PROJECT_BINARY_DIR}/debian/${service}/)
  string(TOUPPER ${service} component)
  set(CPACK_DEBIAN_${component}_PACKAGE_CONTROL_EXTRA ${scripts})
endforeach()
include(CPack)
