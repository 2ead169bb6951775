include(CMakePackageConfigHelpers)

set(GEOENC_PLUGIN_DIR "" CACHE STRING "Where to install the plugin, if not in the usual place")
# Debian's gdal.pc names /usr/lib, though the library and its plugins lie in a folder below that.
list(GET GDAL_LINK_LIBRARIES 0 gdal_library)
get_filename_component(gdal_library_dir ${gdal_library} DIRECTORY)
configure_file(cmake/plugin_dir.cmake.in plugin_dir.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/plugin_dir.cmake)

set_target_properties(geoenc gdal_GeoEnc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gdal_GeoEnc DESTINATION "/\${plugin_dir_from_root}")
install(TARGETS geoenc EXPORT GeoEnc)
install(FILES include/geoenc.h TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/GeoEnc)
install(EXPORT GeoEnc NAMESPACE GeoEnc:: FILE GeoEncConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(GeoEncConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/GeoEncConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/geoenc.pc.in geoenc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/geoenc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
