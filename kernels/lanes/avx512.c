#include "kernels/lanes/code.h"

#if WC_LANES_HAS_X86
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f")))
#define VECTOR_BYTES 64
#define HAS_FOUR_COLUMNS 1
#define KEEP_IN_REGISTER(value) __asm__("" : "+v"(value))

typedef __m512d vector_avx512_f64;
typedef __m512 vector_avx512_f32;

/* Zipping the first half of the vectors with the second, log2(count) times over, transposes them. */
TARGET static inline __attribute__((always_inline)) void transpose_by_zips(__m512 *square, int count,
                                                                           __m512i low)
{
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
    for (int stage = count == 16 ? 4 : 3; stage > 0; stage--) {
        __m512 was[16];
#pragma GCC unroll 16
        for (int i = 0; i < count; i++)
            was[i] = square[i];
#pragma GCC unroll 16
        for (int i = 0; i < count; i++)
            square[i] = _mm512_permutex2var_ps(was[i / 2], i % 2 ? high : low, was[(i + count) / 2]);
    }
}

/* __m512 may alias anything, and a double is two neighbouring floats. */
TARGET static inline __attribute__((always_inline)) void transpose_avx512_f64(__m512d square[8])
{
    transpose_by_zips((__m512 *)square, 8,
                      _mm512_setr_epi32(0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23));
}

TARGET static inline __attribute__((always_inline)) void transpose_avx512_f32(__m512 square[16])
{
    transpose_by_zips(square, 16, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
}

#define NAME(name) name##_avx512_f64
#define ELEMENT double
#define FMA _mm512_fmadd_pd
#include "kernels/lanes/body.h"

#define NAME(name) name##_avx512_f32
#define ELEMENT float
#define FMA _mm512_fmadd_ps
#include "kernels/lanes/body.h"
#endif
