add_library(geoenc_algs STATIC ahead.c report.c)

# Adds FOLDER/NAME.c for each name.
function(geoenc_add_sources target folder)
  list(TRANSFORM ARGN REPLACE ".+" "${folder}/\\0.c")
  target_sources(${target} PRIVATE ${ARGN})
endfunction()

geoenc_add_sources(geoenc_algs options connection descriptor option_table options rules)
geoenc_add_sources(geoenc_algs source
  attributes batch formats reader reader_features reader_stream recheck scan source)
geoenc_add_sources(geoenc_algs crs crs densify projection projector safe_box)
geoenc_add_sources(geoenc_algs job classes job recipe resolve stored survey templates)
geoenc_add_sources(geoenc_algs scene memo placer samples scene sides tiles)
geoenc_add_sources(geoenc_algs vector arrow arrow_columns cursor encoded fields table)
geoenc_add_sources(geoenc_algs raster array map raster slab)
geoenc_add_sources(geoenc_algs decoding cube cube_source decoded decoding rebuild value_fields)
# Only the `gdal geoenc` commands write files.
if(GDAL_VERSION VERSION_GREATER_EQUAL 3.11)
  geoenc_add_sources(geoenc_algs options flags)
  geoenc_add_sources(geoenc_algs write outputs row_copy staging watch write)
endif()
target_compile_definitions(geoenc_algs PUBLIC _GNU_SOURCE GEOENC_VERSION="${PROJECT_VERSION}")
target_link_libraries(geoenc_algs PUBLIC geoenc_decode PkgConfig::GDAL PkgConfig::JSONC)

add_library(geoenc SHARED)
geoenc_add_sources(geoenc api api api_decode api_settings api_shapes api_sides)
add_library(GeoEnc::geoenc ALIAS geoenc)
target_include_directories(geoenc PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(geoenc PRIVATE geoenc_algs)
set_target_properties(geoenc PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
geoenc_export_only(geoenc "geoenc_*")
