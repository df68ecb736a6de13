find_package(MPI REQUIRED COMPONENTS C)
rankscope_library(cluster USES rankscope_common PRIVATE MPI::MPI_C ${CMAKE_DL_LIBS})
target_compile_definitions(rankscope_cluster PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
