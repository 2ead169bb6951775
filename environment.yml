# Everything needed to build, test, lint and benchmark GeoEnc. `make` creates it under build/.
name: geoenc
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - gdal=3.13
  - libgdal-arrow-parquet
  - geos
  - json-c
  # Python package
  - python=3.12
  - pip
  - scikit-build-core
  - numpy
  - shapely
  # Tests and benchmarks
  - cmocka
  - pytest
  - pytest-xdist
  - dask-geopandas
  - distributed
  - geopandas
  - matplotlib-base
  - numba
  - pyarrow
  - pyogrio
  - pyproj
  - pytorch=*=cpu_generic*  # without MKL, a far smaller download
  - rasterio
  - scipy
  - xarray
  - zarr
  # Lint and fuzz; formatters are pinned because their output changes between releases
  - clang=22
  - clangxx=22
  - clang-tools=22
  - compiler-rt=22
  - mypy
  - ruff=0.16
