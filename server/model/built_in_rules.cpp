#include "server/model/built_in_rules.h"

#include <fmt/core.h>

namespace rankscope {
namespace {

/// A function as samplers and tracers decorate it: "read", "__read", "read [libc.so.6]", "read()".
std::string symbol(std::string_view names) { return fmt::format(R"(_*({})(\W.*)?)", names); }

/// "MPI_Isend", "PMPI_Isend", "mpi_isend_f08_".
std::string mpi(std::string_view calls) { return fmt::format(R"((?i)p?mpi_({})(_c|_f08)?_*(\W.*)?)", calls); }

/// The same, or its name in a SimGrid replay.
std::string replayed(std::string_view calls) {
  return fmt::format("(?:{})|(?i:(action|smpi_replay)_({}))", mpi(calls), calls);
}

}  // namespace

std::vector<Rule> built_in_rules() {
  using enum Role;
  constexpr Category kSynchronisation = Category::synchronisation;
  return {
      {step, R"(ProfilerStep#.*)"},
      {annotation, R"(<(program root|thread root|partial call paths)>)"},
      {annotation, "Working"},  // EZTrace spans each thread's life with it.

      // MPI and SHMEM.
      {io, R"((?i)p?mpi_file_.*)"},
      {startup, mpi("init|init_thread|finalize")},
      {startup, symbol("p?shmem_(init|init_thread|finalize)|[nr]cclCommInit\\w*")},
      {send, replayed("r?send")},
      {synchronous_send, mpi("ssend")},
      {buffered_send, mpi("bsend")},
      {start_send, replayed("i[br]?send")},
      {start_synchronous_send, mpi("issend")},
      {receive, replayed("m?recv")},
      {start_receive, replayed("im?recv")},
      {exchange, replayed("sendrecv(_replace)?")},
      {completion, replayed("wait(any)?")},
      {batch_completion, replayed("wait(all|some)")},
      {poll, mpi("test(all|any|some)?")},
      {probe, mpi("i?m?probe")},
      {barrier, replayed("barrier")},
      {barrier, R"((?i)p?mpi_win_(fence|lock|unlock|wait|flush|start|complete).*)"},
      {barrier, R"((?i)p?shmem_(barrier|sync|wait|quiet|fence).*|gloo::?barrier.*)"},
      {communication, R"((?i)p?mpi_ibarrier.*|(nccl|c10d)::?barrier.*)", kSynchronisation},
      {collective, replayed("bcast|(neighbor_)?(allgatherv?|alltoall[vw]?)|(gather|scatter)v?|(all)?reduce|"
                            "reduce_?scatter(_block)?|(ex)?scan")},
      {communication, R"((?i)p?mpi_[a-z].*|p?shmem_.*)"},

      // The collectives of machine learning. On the host, all but gloo's only queue the work.
      {communication_kernel, R"((?i)(void )?([nr]ccl(dev|sym\w*|generic)?kernel|ncclsym|msccl\w*kernel).*)"},
      {start_send, R"(nccl:send.*)"},
      {start_receive, R"(nccl:recv.*)"},
      {send, R"(gloo:send.*)"},
      {receive, R"(gloo:recv.*)"},
      {collective, R"(gloo:.*)"},
      {communication, R"([nr]ccl[A-Z:].*|c10d::.*|record_param_comms)"},

      // Threads.
      {task, R"(!\$omp task( ?@.*)?)"},
      {task, R"(!\$omp (critical|ordered) sblock\b.*)"},
      {task, symbol("kmp_invoke_task|gomp_barrier_handle_tasks")},
      {thread_barrier, R"(!\$omp ((implicit |explicit )?barrier|ibarrier|taskwait)\b.*)"},
      {thread_barrier, R"(<omp (barrier|task) wait>|OpenMP (implicit )?barrier)"},
      {thread_barrier, R"((?i)(gomp_|_*kmpc?_)\w*(barrier|taskwait)\w*\b.*)"},
      {thread_barrier, symbol("pthread_(join|barrier_wait)")},
      {idle, R"(<omp idle>|Idle|Sleeping)"},
      {lock, R"(!\$omp (critical|ordered)( @.*)?|<omp mutex wait>)"},
      {lock,
       symbol("omp_set_(nest_)?lock|sem_wait|pthread_(cond_(timed)?wait|(mutex_|spin_|rwlock_..)lock)")},

      // GPUs.
      {gpu_synchronisation, symbol(R"((cu|cuda|hip)[A-Z]\w*Synchronize\w*|cl(Finish|WaitForEvents))")},
      {gpu_synchronisation, R"(<gpu sync>|(Stream|Context|Event) Sync)"},
      {gpu_synchronisation, R"((.*[ :.])?block_until_ready)"},  // JAX.
      {work, symbol("(cu|cuda|hip)LaunchHostFunc\\w*")},
      {launch, symbol(R"((cu|cuda|hip)(Ext)?(Module|Graph)?Launch\w*|clEnqueueNDRangeKernel)")},
      {launch_copy, symbol(R"((cu|cuda|hip)Mem(cpy|set)\w*|clEnqueue(Read|Write|Copy|Fill)\w*)")},
      {copy, R"(<gpu (copy|copyin|copyout|memset)>)"},
      {kernel, R"(<gpu .*>)"},

      {io, R"(_*(libc_)?(p?(read|write)v?|f?open|f?close|fread|fwrite|fflush|fsync|lseek)(64)?( \[.*\])?)"},
      {io,
       R"(H5[DF](read|write|open|create|close|flush)\w*\b.*|nc(mpi)?_(get|put|open|create|close)\w*\b.*)"},
  };
}

}  // namespace rankscope
