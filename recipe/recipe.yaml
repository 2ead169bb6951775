# The conda package: the plugin, the C library and the Python package. scripts/package builds it.
# Reading the version from CMakeLists.txt needs rattler-build's --experimental.
context:
  after_name: ${{ load_from_file("../CMakeLists.txt") | split("project(GeoEnc VERSION ") | last }}
  version: ${{ after_name | split(" ") | first }}

package:
  name: geoenc
  version: ${{ version }}

source:
  path: ..
  filter: [CMakeLists.txt, LICENSE, pyproject.toml, cmake/, include/, python/, src/]

build:
  number: 0
  string: gdal${{ libgdal_core | version_to_buildstring }}_py${{ python | version_to_buildstring }}_h${{ hash }}_${{ build_number }}
  script:
    - cmake -S . -B build -G Ninja $CMAKE_ARGS
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build
    # In the same folder, only the extension module is left to compile.
    - $PYTHON -m pip install --no-build-isolation --no-deps --no-index -v -Cbuild-dir=build .
    # The module uses the environment's libgeoenc, through a path that ends in "lib": without
    # activation, PROJ finds its database only by cutting that last name from its own path.
    - rm $SP_DIR/geoenc/libgeoenc.so
    - patchelf --force-rpath --set-rpath '$ORIGIN/../../../../lib' $SP_DIR/geoenc/_native.*.so

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - patchelf
    - pkg-config
  host:
    - libgdal-core
    - geos
    - json-c
    - python
    - pip
    - scikit-build-core >=0.11
  run:
    # A plugin loads only in the minor release of GDAL that it was built for.
    - libgdal-core ${{ libgdal_core }}.*
    - libgdal-arrow-parquet ${{ libgdal_core }}.*
    # Only its C API is used, which is stable.
    - geos >=3.10
    - python
    - numpy >=1.24
    - shapely >=2
  # These would ask for the newest patch releases, which Parquet and QGIS often lag behind.
  ignore_run_exports:
    from_package: [libgdal-core, geos]
  run_exports:
    - ${{ pin_subpackage("geoenc", upper_bound="x.x") }}

tests:
  - script: python check.py
    files:
      recipe: [check.py]

about:
  summary: Exact encodings of points, lines and polygons for machine learning
  license: MIT
  license_file: LICENSE
