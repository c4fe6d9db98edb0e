# Cross-compiles with Debian's GCC, or with Clang if CMAKE_C_COMPILER and CMAKE_CXX_COMPILER say so.
#   TRIPLE                aarch64-linux-gnu, arm-linux-gnueabihf or i686-linux-gnu
#   CMAKE_FIND_ROOT_PATH  a folder with the target's cpuinfo, pthreadpool and GoogleTest

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TRIPLE)

set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${TRIPLE}")
string(REPLACE i686 i386 CMAKE_LIBRARY_ARCHITECTURE ${TRIPLE})
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${TRIPLE}-gcc)
  set(CMAKE_CXX_COMPILER ${TRIPLE}-g++)
endif()
set(CMAKE_C_COMPILER_TARGET ${TRIPLE})
set(CMAKE_CXX_COMPILER_TARGET ${TRIPLE})

# GCC notes each type whose way of being passed changed in GCC 7.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
