/* For any processor: the compiler's own vectors of 16 bytes. */
#include "kernels/lanes/code.h"

#define TARGET
#define VECTOR_BYTES 16
#define HAS_FOUR_COLUMNS 0
#define KEEP_IN_REGISTER(value) (void)0

typedef double vector_portable_f64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vector_portable_f32 __attribute__((vector_size(VECTOR_BYTES)));

static inline void transpose_portable_f64(vector_portable_f64 square[2])
{
    const vector_portable_f64 top = square[0], bottom = square[1];
    for (int i = 0; i < 2; i++)
        square[i] = (vector_portable_f64){top[i], bottom[i]};
}

static inline void transpose_portable_f32(vector_portable_f32 square[4])
{
    const vector_portable_f32 was[] = {square[0], square[1], square[2], square[3]};
    for (int i = 0; i < 4; i++)
        square[i] = (vector_portable_f32){was[0][i], was[1][i], was[2][i], was[3][i]};
}

#define NAME(name) name##_portable_f64
#define ELEMENT double
#define FMA(a, b, c) ((a) * (b) + (c))
#include "kernels/lanes/body.h"

#define NAME(name) name##_portable_f32
#define ELEMENT float
#define FMA(a, b, c) ((a) * (b) + (c))
#include "kernels/lanes/body.h"
