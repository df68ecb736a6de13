#pragma once

namespace rankscope {

/// Whether loops compiled for AVX2 and BMI2 may run.
inline bool has_avx2() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

}  // namespace rankscope
