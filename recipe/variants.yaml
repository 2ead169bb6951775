# The defaults; rattler-build's --variant replaces any of them.
libgdal_core: ["3.13"]
python: ["3.12"]
c_compiler_version: ["14"]
cxx_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.17"]
