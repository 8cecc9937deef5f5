#include "kernels/lanes/code.h"

#if WC_LANES_HAS_X86
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#define HAS_FOUR_COLUMNS 0
#define KEEP_IN_REGISTER(value) __asm__("" : "+x"(value))

typedef __m256d vector_avx2_f64;
typedef __m256 vector_avx2_f32;

TARGET static inline __attribute__((always_inline)) void transpose_avx2_f64(__m256d square[4])
{
    const __m256d even_top = _mm256_unpacklo_pd(square[0], square[1]),
                  odd_top = _mm256_unpackhi_pd(square[0], square[1]);
    const __m256d even_bottom = _mm256_unpacklo_pd(square[2], square[3]),
                  odd_bottom = _mm256_unpackhi_pd(square[2], square[3]);
    square[0] = _mm256_insertf128_pd(even_top, _mm256_castpd256_pd128(even_bottom), 1);
    square[1] = _mm256_insertf128_pd(odd_top, _mm256_castpd256_pd128(odd_bottom), 1);
    square[2] = _mm256_permute2f128_pd(even_top, even_bottom, 0x31);
    square[3] = _mm256_permute2f128_pd(odd_top, odd_bottom, 0x31);
}

TARGET static inline __attribute__((always_inline)) void transpose_avx2_f32(__m256 square[8])
{
    __m256 quarters[8];
#pragma GCC unroll 2
    for (int half = 0; half < 8; half += 4) {
        const __m256 *in = square + half;
        const __m256 low_top = _mm256_unpacklo_ps(in[0], in[1]), high_top = _mm256_unpackhi_ps(in[0], in[1]);
        const __m256 low_bottom = _mm256_unpacklo_ps(in[2], in[3]),
                     high_bottom = _mm256_unpackhi_ps(in[2], in[3]);
        quarters[half] = _mm256_shuffle_ps(low_top, low_bottom, 0x44);
        quarters[half + 1] = _mm256_shuffle_ps(low_top, low_bottom, 0xee);
        quarters[half + 2] = _mm256_shuffle_ps(high_top, high_bottom, 0x44);
        quarters[half + 3] = _mm256_shuffle_ps(high_top, high_bottom, 0xee);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        square[i] = _mm256_insertf128_ps(quarters[i], _mm256_castps256_ps128(quarters[i + 4]), 1);
        square[i + 4] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x31);
    }
}

#define NAME(name) name##_avx2_f64
#define ELEMENT double
#define FMA _mm256_fmadd_pd
#include "kernels/lanes/body.h"

#define NAME(name) name##_avx2_f32
#define ELEMENT float
#define FMA _mm256_fmadd_ps
#include "kernels/lanes/body.h"
#endif
