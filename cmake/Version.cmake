# Sets STRIDEPACK_VERSION from the public header.

set(header "${CMAKE_CURRENT_LIST_DIR}/../include/stridepack.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
file(STRINGS "${header}" version_parts REGEX "^#define SPK_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version_parts REPLACE ".* " "")
list(JOIN version_parts "." STRIDEPACK_VERSION)
