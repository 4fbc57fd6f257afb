# The templates, the style and the script go into the programs, so a page needs no other file.
set(assets alerts.html bisection.html bisections.html cases.html cases.js changes.html commit.html curve.html
           error.html flame.js flame.svg history.html home.html job.html live.js net_changes.html page.html
           projects.html sections.html storage.html style.css sweep.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(name ${assets})
  file(READ ${name} text)
  string(APPEND entries "{\"${name}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/assets.inc CONTENT "@entries@" @ONLY)

bench_library(bench_report_html
  SOURCES branch_pages.cc case_table.cc curve.cc findings.cc
          flame_graph.cc history_page.cc job_page.cc page.cc
          site_pages.cc sweep_page.cc
  USES bench_http bench_report)
