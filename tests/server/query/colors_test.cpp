#include <catch2/catch.hpp>
#include <cmath>
#include <string>
#include <vector>

#include "server/query/function_color.h"

namespace rankscope {
namespace {

struct Channels {
  unsigned red, green, blue;
};

Channels channels_of(const std::string& name, Category category) {
  const std::uint32_t color = function_color(name, category);
  return {color >> 16, color >> 8 & 255, color & 255};
}

TEST_CASE("whatever the name, computing is blue, the GPU green and communication red") {
  const std::string name = "function" + std::to_string(GENERATE(range(0, 500)));
  CAPTURE(name);
  const Channels compute = channels_of(name, Category::compute);
  const Channels gpu = channels_of(name, Category::gpu);
  const Channels communication = channels_of(name, Category::communication);
  CHECK((compute.blue >= compute.green && compute.blue > compute.red));
  CHECK((gpu.green > gpu.blue && gpu.green > gpu.red));
  CHECK((communication.red > communication.green && communication.red > communication.blue));
}

TEST_CASE("any two of MPI's commonest calls can be told apart") {
  std::vector<Channels> taken = {channels_of("MPI_Barrier", Category::synchronisation)};
  for (const std::string call : {"Allgather", "Allreduce", "Alltoall", "Bcast", "Finalize", "Init", "Irecv",
                                 "Isend", "Recv", "Reduce", "Send", "Sendrecv", "Wait", "Waitall"}) {
    CAPTURE(call);
    const Channels own = channels_of("MPI_" + call, Category::communication);
    const auto gap = [](double left, double right) { return left - right; };
    for (const Channels& other : taken)
      CHECK(std::hypot(gap(own.red, other.red), gap(own.green, other.green), gap(own.blue, other.blue)) > 40);
    taken.push_back(own);
  }
}

TEST_CASE("an MPI call has one colour however a tool spells it, unless a rule makes it work") {
  const std::uint32_t send = function_color("MPI_Send", Category::communication);
  for (const char* name : {"PMPI_Send", "mpi_send_", "MPI_Send()", "MPI_Send [libmpi.so]"})
    CHECK(function_color(name, Category::communication) == send);
  for (const char* name : {"MPI_Send_init", "MPI_Sendrecv", "Send", "MPI_", ""})
    CHECK(function_color(name, Category::communication) != send);
  const Channels work = channels_of("MPI_Send", Category::compute);
  CHECK(work.blue > work.red);
}

}  // namespace
}  // namespace rankscope
