# Each target first installs what it needs; `make help` lists them. CMake does the building.

# conda (an environment in build/env) or apt (system packages); by default the first available.
# Or qgis: an environment in build/env-qgis, with QGIS and the GDAL that it brings.
export ROUTE
WERROR ?= OFF
FUZZ_SECONDS ?= 20
BENCH ?=

route = $(or $(shell ROUTE='$(ROUTE)' bash -c '. scripts/common.sh; chosen_route'),$(error no route))
folder = build/$(route)$(if $(variant),-$(variant))
prefix_conda = $(CURDIR)/build/env
prefix_qgis = $(CURDIR)/build/env-qgis
prefix = $(or $(PREFIX),$(prefix_$(route)),/usr/local)
setup = ROUTE=$(route) scripts/setup
run = ROUTE=$(route) $(if $(variant),GEOENC_VARIANT=$(variant) )scripts/run
cmake_options = -S . -G Ninja --log-level=WARNING -DGEOENC_TESTS=ON -DGEOENC_WERROR=$(WERROR)
configure = $(run) cmake $(cmake_options) -B $(folder)
compile = $(run) cmake --build $(folder)
ctest = ctest --output-on-failure --no-tests=error --parallel $(shell nproc) --test-dir
pytest = python -m pytest --numprocesses $(shell nproc)

# Python and GDAL's tools are not instrumented, so the sanitizer's runtime must be loaded first,
# and with it the C++ runtime, whose exceptions it intercepts.
preloaded = $(run) sh -c 'LD_PRELOAD="$$(cc -print-file-name=lib$(variant).so) \
	$$(cc -print-file-name=libstdc++.so)" exec "$$@"' -

.PHONY: build test test-qgis demo bench lint sanitize asan tsan test-neon fuzz install package \
	clean distclean help
.NOTPARALLEL:
# VERBOSE=1 shows the commands.
$(VERBOSE).SILENT:

build: ## the plugin, the library and the C tests, in build/ROUTE
	$(setup)
	$(configure) -DCMAKE_INSTALL_PREFIX='$(prefix)'
	$(compile)

test: build ## the C tests, then the Python ones; GEOENC_DATA names a folder of real data
	$(run) $(ctest) $(folder)
	$(run) $(pytest) autotest

test-qgis: ## the same tests on QGIS's GDAL, then those in QGIS itself; needs conda
	$(MAKE) --no-print-directory test ROUTE=qgis
	ROUTE=qgis scripts/run python -m pytest autotest/in_qgis.py

demo: build ## encode the bundled sample into demo/
	$(run) sh examples/demo.sh demo

# These two variables hold NumPy to an old BLAS kernel, which would slow the rival unfairly.
bench: build ## timings against shapely and others; BENCH holds arguments
	$(run) env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PROJ_NETWORK=OFF \
		python bench/run.py $(BENCH)

install: build ## into PREFIX; by default the conda environment, or /usr/local
	$(run) cmake --install $(folder)

package: ## the conda package, checked in a clean environment, in build/channel; needs conda
	scripts/package

sanitize: asan tsan ## the tests under the address, undefined-behaviour and thread sanitizers

asan: variant = asan
asan:
	$(setup)
	$(configure) -DGEOENC_SANITIZE=address,undefined,float-cast-overflow
	$(compile)
	$(run) $(ctest) $(folder)
	ASAN_OPTIONS=detect_leaks=0 $(preloaded) $(pytest) --capture=sys autotest

tsan: variant = tsan
tsan:
	$(setup)
	$(configure) -DGEOENC_SANITIZE=thread
	$(compile)
	$(run) $(ctest) $(folder) -R thread
	TSAN_OPTIONS='halt_on_error=1 ignore_noninstrumented_modules=1' \
		$(preloaded) python -m pytest --capture=sys autotest -k thread

test-neon: ## the kernel's tests, cross-compiled for Arm and run under qemu; needs apt
	scripts/setup neon
	cmake $(cmake_options) -B build/neon -DGEOENC_KERNEL_ONLY=ON \
		-DCMAKE_TOOLCHAIN_FILE=scripts/aarch64.cmake
	cmake --build build/neon
	$(ctest) build/neon

# Lint reads this configuration too: it has every source, with flags that Clang understands.
fuzz lint: variant = fuzz
fuzz_options = -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DGEOENC_FUZZ=ON \
	-DGEOENC_SANITIZE=fuzzer-no-link,address,undefined

fuzz: ## each fuzz target for FUZZ_SECONDS
	$(setup) fuzz
	$(configure) $(fuzz_options)
	$(compile) --target fuzzers
	$(run) scripts/fuzz $(FUZZ_SECONDS)

lint: route = conda
lint: ## clang-format, clang-tidy, ruff and mypy; needs conda, which has the pinned versions
	$(setup)
	$(configure) $(fuzz_options)
	$(run) scripts/lint

clean: ## remove what was built, and keep the conda environments
	rm -rf demo build/apt build/apt-?san build/apt-fuzz build/conda build/conda-* build/neon \
		build/qgis build/qgis-*

distclean: clean ## remove the conda environments too
	rm -rf build

help:
	sed -nE 's/^([a-z-]+):.* ## /\1\t/p' Makefile | expand -t 12
