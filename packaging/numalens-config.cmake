# Defines numalens::numalens, the shared library, and numalens::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/numalens-targets.cmake")
