# QGIS, with the GDAL that it brings and the tools to build and test GeoEnc against that GDAL.
# `make test-qgis` creates it under build/.
name: geoenc-qgis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - qgis=3.44
  - gdal=3.12
  - libgdal-arrow-parquet
  # Build
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - geos
  - json-c
  - python=3.12
  # Tests
  - cmocka
  - pytest
  - pytest-xdist
  - geopandas-base
  - numpy
  - pyarrow
  - pyogrio
  - pyproj
  - scipy
  - shapely
