/* calibration HEAD_START_US SIZE...: rank 0 sends each size twice, and rank 1 receives that much later. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static char buffer[1 << 16];

static void send_once(int size, int blocking) {
  MPI_Request request;
  if (blocking) {
    MPI_Send(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Isend(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  const int head_start = atoi(argv[1]);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int turn = 4; turn < 2 * argc; ++turn) {
    const int size = atoi(argv[turn / 2]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == (head_start > 0)) usleep(abs(head_start));
    if (rank == 0) {
      send_once(size, turn % 2);
    } else {
      MPI_Recv(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  return MPI_Finalize();
}
