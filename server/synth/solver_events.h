#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/time.h"

namespace rankscope::synth {

enum class Function : std::uint8_t {
  main,
  setup,
  read_mesh,
  partition_mesh,
  timestep,
  apply_forcing,
  prepare_forcing,
  compute_fluxes,
  reconstruct,
  riemann_solve,
  update_state,
  solve_pressure,
  multigrid_level,
  exchange_halo,
  pack_halo,
  unpack_halo,
  apply_stencil,
  smooth,
  write_checkpoint,
  compress_field,
  mpi_init,
  mpi_finalize,
  mpi_send,
  mpi_recv,
  mpi_isend,
  mpi_irecv,
  mpi_waitall,
  mpi_bcast,
  mpi_allreduce,
  mpi_barrier,
  mpi_file_read_at,
  mpi_file_write_at,
};

/// A phase calls other functions. All but `phase` and `work` are MPI calls.
enum class RegionKind : std::uint8_t { phase, work, setup, message, broadcast, reduction, barrier, io };

struct SolverFunction {
  std::string_view name;
  RegionKind role;
  std::string_view file = {};
  std::uint32_t line = 0;

  constexpr bool is_mpi() const { return role != RegionKind::phase && role != RegionKind::work; }
};

/// In the order of Function.
inline constexpr auto kFunctions = std::to_array<SolverFunction>({
    {"main", RegionKind::phase, "main.c", 21},
    {"setup", RegionKind::phase, "main.c", 58},
    {"read_mesh", RegionKind::phase, "mesh.c", 34},
    {"partition_mesh", RegionKind::work, "mesh.c", 112},
    {"timestep", RegionKind::phase, "main.c", 96},
    {"apply_forcing", RegionKind::phase, "forcing.c", 18},
    {"prepare_forcing", RegionKind::work, "forcing.c", 47},
    {"compute_fluxes", RegionKind::phase, "fluxes.c", 25},
    {"reconstruct", RegionKind::work, "fluxes.c", 61},
    {"riemann_solve", RegionKind::work, "fluxes.c", 140},
    {"update_state", RegionKind::work, "state.c", 30},
    {"solve_pressure", RegionKind::phase, "multigrid.c", 203},
    {"multigrid_level", RegionKind::phase, "multigrid.c", 151},
    {"exchange_halo", RegionKind::phase, "halo.c", 72},
    {"pack_halo", RegionKind::work, "halo.c", 19},
    {"unpack_halo", RegionKind::work, "halo.c", 44},
    {"apply_stencil", RegionKind::work, "multigrid.c", 28},
    {"smooth", RegionKind::work, "multigrid.c", 77},
    {"write_checkpoint", RegionKind::phase, "checkpoint.c", 88},
    {"compress_field", RegionKind::work, "checkpoint.c", 23},
    {"MPI_Init", RegionKind::setup},
    {"MPI_Finalize", RegionKind::setup},
    {"MPI_Send", RegionKind::message},
    {"MPI_Recv", RegionKind::message},
    {"MPI_Isend", RegionKind::message},
    {"MPI_Irecv", RegionKind::message},
    {"MPI_Waitall", RegionKind::message},
    {"MPI_Bcast", RegionKind::broadcast},
    {"MPI_Allreduce", RegionKind::reduction},
    {"MPI_Barrier", RegionKind::barrier},
    {"MPI_File_read_at", RegionKind::io},
    {"MPI_File_write_at", RegionKind::io},
});

constexpr std::size_t index_of(Function function) { return static_cast<std::size_t>(function); }
static_assert(kFunctions.size() == index_of(Function::mpi_file_write_at) + 1);

enum class Counter : std::uint8_t { flops, memory };

/// Something that a rank of the solver does. All communication is on MPI_COMM_WORLD.
struct Event {
  enum class Kind : std::uint8_t {
    enter,
    leave,
    send,
    receive,
    post_receive,
    complete_send,
    begin_collective,
    end_collective,
    counter,
  };

  Time time = 0;
  Kind kind = Kind::enter;
  Function function = Function::main;  ///< Entered, left, or the collective call.
  Counter counter = Counter::flops;
  std::uint8_t request = 0;  ///< 0 for a blocking operation.
  std::uint32_t peer = 0;
  std::uint32_t tag = 0;
  std::uint64_t amount = 0;  ///< Bytes, or a counter's value.
};

}  // namespace rankscope::synth
