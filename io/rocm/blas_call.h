/* One GEMM call of rocBLAS or hipBLASLt, from its named arguments. */
#ifndef WC_IO_ROCM_BLAS_CALL_H
#define WC_IO_ROCM_BLAS_CALL_H

#include "io/rocm/arguments.h"

typedef struct {
    const char *dtype; /* a static string; NULL where nothing says */
    bool trans_a, trans_b, broadcast_b, is_complex;
    int64_t m, n, k, batch;
    int64_t call_count; /* 0: not given */
    double time_us;     /* 0: not given */
    char obstacle[120]; /* why the call gives no row, or "" */
} wc_blas_call;

/* Overwrites the members of `call` that the arguments give. `function` is "gemm_ex", "rocblas_sgemm",
 * "matmul" and so on. Fails for a malformed value. */
wc_status wc_blas_call_parse(const char *function, const wc_arguments *arguments, wc_blas_call *call,
                             wc_error *err);
void wc_blas_call_put(const wc_blas_call *call, wc_table *table, size_t row);

#endif
