#include "server/model/rules.h"

#include <catch2/catch.hpp>

#include "server/model/call_tree.h"

namespace rankscope {
namespace {

TEST_CASE("names give roles in each spelling that tracers use") {
  const auto [name, role] = GENERATE(table<std::string, std::string>({
      {"MPI_Send", "send"},
      {"PMPI_Isend", "start_send"},
      {"mpi_recv_f08_", "receive"},
      {"MPI_Waitall()", "batch_completion"},
      {"MPI_Test [libmpi.so.40]", "poll"},
      {"action_sendRecv", "exchange"},
      {"MPI_Init_thread", "startup"},
      {"MPI_Initialized", "communication"},
      {"MPI_Send_init", "communication"},
      {"MPI_Allreduce", "collective"},
      {"MPI_Iallreduce", "communication"},
      {"MPI_Reduce_local", "communication"},
      {"MPI_File_write_all", "io"},
      {"!$omp implicit barrier @a.c:3", "thread_barrier"},
      {"<omp idle>", "idle"},
      {"pthread_mutex_lock", "lock"},
      {"ProfilerStep#12", "step"},
      {"hipExtModuleLaunchKernel", "launch"},
      {"cudaLaunchHostFunc", "work"},
      {"cudaStreamSynchronize", "gpu_synchronisation"},
      {"gloo:all_reduce", "collective"},
      {"nccl:all_reduce", "communication"},
      {"my_allreduce", "work"},
  }));
  CAPTURE(name);
  CHECK(role_name(Rules("").meaning_of(name).role) == role);
}

TEST_CASE("a kernel communicates if its own name says so, whatever its arguments say") {
  const auto [name, kind] = GENERATE(table<std::string, std::string>({
      {"nccldevkernel_allreduce_sum_f32", "allreduce"},
      {"ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)", "other"},
      {"void rcclGenericKernel<1>(int)", "other"},
      {"void vllm::cross_device_reduce_1stage<half, 4>(int)", "allreduce"},
      {"void (anonymous namespace)::oneShotAllReduceKernel<half>(int)", "allreduce"},
      {"multimem_all_gather_kernel", "allgather"},
      {"void small_gather(int)", ""},
      {"void apply<AllReduceOp>(int)", ""},
      {"gemm_reduce_scatter_fused", ""},
      {"write", ""},
  }));
  CAPTURE(name);
  const Meaning meaning = Rules("").meaning_of(name, {.gpu_role = Role::kernel});
  CHECK(meaning.gpu_role == (kind.empty() ? Role::kernel : Role::communication_kernel));
  CHECK(meaning.category == (kind.empty() ? Category::gpu : Category::communication));
  CHECK(name_of(meaning.collective) == (kind.empty() ? "other" : kind));
}

TEST_CASE("one name is a range on the host and no work on the GPU") {
  const Meaning meaning = Rules("").meaning_of("forward", {.gpu_role = Role::annotation});
  CHECK(meaning.role == Role::work);
  CHECK(meaning.gpu_role == Role::annotation);
}

TEST_CASE("rules hold however an editor saved them") {
  const std::string text = GENERATE(
      as<std::string>(), "io solve\nidle nap", "io solve\r\nidle nap\r\n", "# mine\rio solve\ridle nap\r",
      "\xef\xbb\xbfio solve  # slow disk\nidle nap #too", "\tio\tsolve \t\n\nidle nap\t#\n");
  CAPTURE(text);
  const Rules rules(text);
  CHECK(rules.meaning_of("solve").category == Category::io);
  CHECK(rules.meaning_of("nap").role == Role::idle);
  CHECK(rules.text() == Rules("io solve\nidle nap").text());
}

TEST_CASE("a user's rule outweighs all else, and keeps a role that suits its category") {
  const Rules rules("communication MPI_Send|halo #2\ncompute MPI_Recv\ncollective my_all_reduce");
  CHECK(rules.meaning_of("MPI_Send").role == Role::send);
  CHECK(rules.meaning_of("halo #2").role == Role::communication);
  CHECK(rules.meaning_of("MPI_Recv", {.role = Role::receive}).role == Role::work);
  CHECK(rules.meaning_of("my_all_reduce").collective == CollectiveKind::allreduce);
  CHECK_THROWS_WITH(Rules("io a\rnap b"), Catch::Contains("line 2"));
  CHECK_THROWS_WITH(Rules("io # nothing"), Catch::Contains("line 1"));
  CHECK_THROWS_WITH(Rules("\nio ("), Catch::Contains("line 2") && Catch::Contains("regular expression"));
}

TEST_CASE("a context has the role of the call that its callees carry out") {
  const Rules rules("");
  const std::vector meanings{rules.meaning_of("main"), rules.meaning_of("MPI_Send"),
                             rules.meaning_of("write"), rules.meaning_of("Stream Sync"),
                             rules.meaning_of("gemm", {.gpu_role = Role::kernel})};
  // main > MPI_Send > write; main > write; Stream Sync > gemm > Stream Sync.
  const CallTree tree(std::vector<ContextRecord>{{}, {0, 0}, {1, 1}, {2, 2}, {1, 2}, {0, 3}, {5, 4}, {6, 3}},
                      meanings);
  CHECK(tree.role(3, Side::host) == Role::send);
  CHECK(tree.role_function(3) == 1);
  CHECK(tree.role(4, Side::host) == Role::io);
  CHECK((tree.communicates(1) && !tree.communicates(4)));
  CHECK(tree.role(5, Side::gpu) == Role::gpu_synchronisation);
  CHECK(tree.category(6) == Category::gpu);
  CHECK(tree.role(7, Side::gpu) == Role::kernel);
}

}  // namespace
}  // namespace rankscope
