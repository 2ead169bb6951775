set(Python_FIND_STRATEGY LOCATION)
set(Python_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(geoenc_python MODULE WITH_SOABI native/call.c native/decode.c native/geos.c
  native/job.c native/module.c native/paths.c native/shapes.c)
target_compile_definitions(geoenc_python PRIVATE PY_SSIZE_T_CLEAN)
target_link_libraries(geoenc_python PRIVATE geoenc ${CMAKE_DL_LIBS})
geoenc_export_only(geoenc_python "PyInit__native")
set(package ${CMAKE_CURRENT_BINARY_DIR}/geoenc)
set_target_properties(geoenc_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # A wheel cannot hold links, so the library has one name there. It finds the GDAL of the build.
  set_property(TARGET geoenc PROPERTY VERSION)
  set_property(TARGET geoenc PROPERTY SOVERSION)
  set_target_properties(geoenc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set_target_properties(geoenc_python PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS geoenc geoenc_python DESTINATION geoenc)
else()
  # With links to its sources, the package can be imported from the build folder.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/geoenc geoenc/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/geoenc/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
