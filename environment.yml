# All that rankscope needs to build and run, for users without root. See docs/install.md.
name: rankscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - nodejs # Not needed for a source archive, which holds the built viewer.
  - mpich # Leave it out to use the cluster's own MPI.
  - cairo
  - cli11
  - expat
  - fmt
  - freetype # pkg-config wants its headers for cairo, as it does those of xorg-xorgproto.
  - isa-l
  - libboost-headers
  - libprotobuf
  - libsqlite
  - nlohmann_json
  - openssl
  - rapidjson
  - re2
  - xorg-xorgproto
  - xxhash
  - zstd
