add_library(geoenc_algs STATIC
  ahead.c array.c arrow.c arrow_columns.c attributes.c batch.c classes.c connection.c crs.c
  densify.c descriptor.c fields.c formats.c job.c map.c memo.c option_table.c options.c placer.c
  projection.c projector.c raster.c recipe.c report.c resolve.c rules.c safe_box.c samples.c scene.c
  sides.c slab.c source.c stored.c survey.c templates.c tiles.c)
# Reading a layer.
target_sources(geoenc_algs PRIVATE reader.c reader_features.c reader_stream.c recheck.c scan.c)
# The rows of the vector views.
target_sources(geoenc_algs PRIVATE cursor.c decoded.c encoded.c table.c)
# Decoding.
target_sources(geoenc_algs PRIVATE cube.c cube_source.c decoding.c rebuild.c value_fields.c)
# Only the `gdal geoenc` commands write files.
if(GDAL_VERSION VERSION_GREATER_EQUAL 3.11)
  target_sources(geoenc_algs PRIVATE flags.c outputs.c rows.c staging.c watch.c write.c)
endif()
target_compile_definitions(geoenc_algs PUBLIC _GNU_SOURCE GEOENC_VERSION="${PROJECT_VERSION}")
target_link_libraries(geoenc_algs PUBLIC geoenc_decode PkgConfig::GDAL PkgConfig::JSONC)

add_library(geoenc SHARED api.c api_decode.c api_settings.c api_shapes.c api_sides.c)
add_library(GeoEnc::geoenc ALIAS geoenc)
target_include_directories(geoenc PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(geoenc PRIVATE geoenc_algs)
set_target_properties(geoenc PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
geoenc_export_only(geoenc "geoenc_*")
