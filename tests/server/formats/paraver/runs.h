#pragma once

#include <string>

/// Small traces in the manner of Extrae.
namespace rankscope::paraver::writer {

inline const std::string kLabels = R"(DEFAULT_OPTIONS
UNITS  MICROSEC

STATES
1    Running
3    Waiting a message
5    Synchronization

STATES_COLOR
1    {0, 16,255}

EVENT_TYPE
9   50000001    MPI Point-to-point
9   50000002    MPI Collective Comm
VALUES
1   MPI_Isend
2   MPI_Irecv
3   MPI_Wait
4   MPI_Reduce
5   MPI_Barrier
6   MPI_Iallreduce

EVENT_TYPE
7  42000050 PAPI_TOT_INS [Instr completed]
0  60000001 Parallel (OMP)
0  60000005 OpenMP barrier
0  60000022 OpenMP taskwait
0  1000     Phase

EVENT_TYPE
0  60000018 Executed OpenMP parallel function
0  60000019 User function
0  70000001 Caller at level 1
0  63000006 CUDA kernel
VALUES
1  sol..fn.0 [solve.omp_fn.0]
2  main
3  saxpy

EVENT_TYPE
0  63000000 CUDA library call
0  63000001 CUDA memory transfer
VALUES
1  cudaLaunch
2  cudaMemcpy
)";

inline const std::string kRows = "LEVEL CPU SIZE 1\n1.a\n\nLEVEL NODE SIZE 2\na\nb\n";
inline const std::string kGpuRows = "LEVEL THREAD SIZE 2\nTHREAD 1.1.1\nGPU-D2.S1\n";

inline const std::string kMpiRun = R"(#Paraver (01/02/2026 at 10:30):100_ns:2(1,1):1:2(1:1,1:2),1
c:1:1:2:1:2
1:1:1:1:1:0:100:1
2:1:1:1:1:0:40000001:1:40000036:77:42000050:0
1:2:1:2:1:0:5:2
1:2:1:2:1:5:20:1
2:2:1:2:1:10:50000001:2
2:2:1:2:1:12:50000001:0
1:2:1:2:1:20:50:3
2:2:1:2:1:20:50000001:3
2:1:1:1:1:40:70000001:2:50000001:1:42000050:300
3:1:1:1:1:40:42:2:1:2:1:10:50:64:7
2:1:1:1:1:42:50000001:0:42000050:20
2:2:1:2:1:50:50000001:0:1000:-3
2:2:1:2:1:60:50000002:4:50100001:0:50100002:8:50100003:1:50100004:1
2:1:1:1:1:70:50000002:4:50100001:8:50100002:0:50100004:1
2:1:1:1:1:72:50000002:0
2:2:1:2:1:75:50000002:0
2:1:1:1:1:80:50000002:6:50100004:1
2:1:1:1:1:81:50000002:0
2:1:1:1:1:100:40000001:0
)";

inline const std::string kOpenMpRun = R"(#Paraver (01/02/2026 at 10:30):100_ns:1(2):1:1(2:1),0
1:1:1:1:1:0:100:1
2:1:1:1:1:50:60000001:3:60000018:1
2:2:1:1:2:50:60000018:1
2:1:1:1:1:60:60000005:1
2:2:1:1:2:70:60000022:1
2:2:1:1:2:75:60000022:0
2:1:1:1:1:80:60000005:0
2:1:1:1:1:90:60000018:0:60000001:0
2:2:1:1:2:90:60000018:0
)";

inline const std::string kGpuRun = R"(#Paraver (01/02/2026 at 10:30):100_ns:1(2):1:1(2:1),0
2:1:1:1:1:10:63000000:1
3:1:1:1:1:10:10:1:1:1:2:20:20:0:1
2:1:1:1:1:12:63000000:0
2:1:1:1:1:14:63000000:2
2:1:1:1:2:20:63000006:3
2:1:1:1:2:40:63000006:0:63000001:2
2:1:1:1:2:50:63000001:0
3:1:1:1:2:50:50:1:1:1:1:52:52:8:2
2:1:1:1:1:52:63000000:0
2:1:1:1:1:60:63000000:1
2:1:1:1:1:62:63000000:0
3:1:1:1:1:62:62:1:1:1:2:70:70:0:3
2:1:1:1:2:70:63000006:3
2:1:1:1:2:80:63000006:0
)";

}  // namespace rankscope::paraver::writer
