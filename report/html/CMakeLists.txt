# The templates, the style and the script go into the programs, so a page needs no other file.
set(assets cases.html history.html home.html job.html page.html sections.html storage.html
           sweep.html changes.html flame.svg flame.js live.js style.css)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(name ${assets})
  file(READ ${name} text)
  string(APPEND entries "{\"${name}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/assets.inc CONTENT "@entries@" @ONLY)

bench_library(bench_report_html
  SOURCES flame_graph.cc history_page.cc job_page.cc page.cc site_pages.cc sweep_page.cc
  USES bench_http bench_report)
