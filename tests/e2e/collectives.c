/* On three ranks, each kind of collective with blocks of 8,000 bytes. Counts that MPI ignores are 0. */
#include <mpi.h>

enum { kRanks = 3, kCount = 1000, kRoot = 1 };

int main(int argc, char** argv) {
  static double in[kRanks * kCount], out[kRanks * kCount];
  const int counts[kRanks] = {kCount, kCount, kCount};
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int at_root = rank == kRoot ? kCount : 0;
  MPI_Bcast(in, kCount, MPI_DOUBLE, kRoot, MPI_COMM_WORLD);
  MPI_Reduce(in, out, kCount, MPI_DOUBLE, MPI_SUM, kRoot, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, out, kCount, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Gather(in, kCount, MPI_DOUBLE, out, at_root, MPI_DOUBLE, kRoot, MPI_COMM_WORLD);
  MPI_Scatter(in, at_root, MPI_DOUBLE, out, kCount, MPI_DOUBLE, kRoot, MPI_COMM_WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, out, kCount, MPI_DOUBLE, MPI_COMM_WORLD);
  MPI_Alltoall(in, kCount, MPI_DOUBLE, out, kCount, MPI_DOUBLE, MPI_COMM_WORLD);
  MPI_Reduce_scatter(in, out, counts, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return MPI_Finalize();
}
