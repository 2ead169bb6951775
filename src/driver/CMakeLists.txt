add_library(gdal_GeoEnc MODULE layer.cpp multidim.cpp raster.cpp register.cpp)
if(GDAL_VERSION VERSION_GREATER_EQUAL 3.11)
  target_sources(gdal_GeoEnc PRIVATE commands.cpp)
endif()
target_link_libraries(gdal_GeoEnc PRIVATE geoenc_algs)
set_target_properties(gdal_GeoEnc PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gdalplugins)
geoenc_export_only(gdal_GeoEnc "GDALRegister_GeoEnc")
