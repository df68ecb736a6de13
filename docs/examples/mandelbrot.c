/* Estimates the area of the Mandelbrot set by counting the points of a grid that lie in it.
 *
 * Usage: mandelbrot [cyclic]
 * Each rank takes a block of rows, or with `cyclic` every n-th row. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { kRounds = 20, kRows = 96, kColumns = 768, kIterations = 2000 };

static int is_in_set(double x, double y) {
  double re = 0, im = 0;
  for (int i = 0; i < kIterations; ++i) {
    const double next_re = re * re - im * im + x;
    im = 2 * re * im + y;
    re = next_re;
    if (re * re + im * im > 4) return 0;
  }
  return 1;
}

/* The grid covers x from -2 to 2 and y from 0 to 2. The lower half is its mirror image. */
static long count_row(int row, double shift) {
  long count = 0;
  for (int column = 0; column < kColumns; ++column) {
    count += is_in_set(4 * (column + shift) / kColumns - 2, 2 * (row + shift) / kRows);
  }
  return count;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int cyclic = argc > 1 && strcmp(argv[1], "cyclic") == 0;

  long total = 0;
  for (int round = 0; round < kRounds; ++round) {
    long count = 0;
    for (int row = 0; row < kRows; ++row) {
      const int owner = cyclic ? row % ranks : row * ranks / kRows;
      if (owner == rank) count += count_row(row, (round + 0.5) / kRounds);
    }
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    total += count;
  }

  if (rank == 0) printf("area %.3f\n", 16.0 * total / kRounds / kRows / kColumns);
  MPI_Finalize();
  return 0;
}
