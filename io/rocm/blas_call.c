#include "io/rocm/blas_call.h"

#include <string.h>
#include <strings.h>

static const char *dtype_of(const char *name)
{
    static const wc_pair types[] = {
        {"h", "f16"},       {"s", "f32"},     {"d", "f64"},       {"c", "c32"},     {"z", "c64"},
        {"f16_r", "f16"},   {"f32_r", "f32"}, {"f64_r", "f64"},   {"f32_c", "c32"}, {"f64_c", "c64"},
        {"bf16_r", "bf16"}, {"i8_r", "i8"},   {"xf32_r", "tf32"}, {"f16_c", "c16"}};
    for (size_t i = 0; i < WC_COUNT(types); i++)
        if (strcasecmp(name, types[i].name) == 0)
            return types[i].value;
    return wc_after_prefix(name, "f8_") || wc_after_prefix(name, "bf8_") ? "f8" : NULL;
}

/* Whether it is a GEMM. *precision gets the letter that the library's function names have before "gemm". */
static bool parse_function(const char *function, char precision[2])
{
    const char *name = wc_after_prefix(function, "rocblas_");
    if (name && name[0] && strchr("hsdcz", name[0]) && wc_after_prefix(name + 1, "gemm"))
        precision[0] = *name++;
    name = name ? name : function;
    const char *rest = wc_after_prefix(name, "gemm");
    if (!rest)
        return wc_after_prefix(name, "matmul");
    return !*rest || wc_after_prefix(rest, "_ex") || wc_after_prefix(rest, "_batched") ||
           wc_after_prefix(rest, "_strided") || wc_after_prefix(rest, "_64");
}

static wc_status parse_transpose(const wc_arguments *arguments, const char *names, bool *is_transposed,
                                 wc_error *err)
{
    const char *text = wc_argument(arguments, names, "N");
    if (!text[0] || text[1] || !strchr("NTCntc", text[0]))
        return wc_fail(err, WC_ERR_INPUT, "%.6s is '%.40s', must be N, T or C", names, text);
    *is_transposed = text[0] != 'N' && text[0] != 'n';
    return WC_OK;
}

static void parse_type(const char *function, const char *precision, const wc_arguments *arguments,
                       wc_blas_call *call)
{
    const char *type = wc_argument(arguments, "precision|r", NULL);
    /* rocblas-bench gives --a_type only to the functions that mix types. */
    if (!type || strstr(function, "_ex") || strstr(function, "matmul"))
        type = wc_argument(arguments, "a_type", type);
    if (precision[0])
        type = precision;
    if (type && !(call->dtype = dtype_of(type)))
        snprintf(call->obstacle, sizeof call->obstacle, "the data type '%.40s' has no model", type);
    const char *math_mode = wc_argument(arguments, "math_mode", "0");
    if (call->dtype && strcmp(call->dtype, "f32") == 0 &&
        (strstr(wc_argument(arguments, "compute_type", ""), "xf32") || strcmp(math_mode, "1") == 0))
        call->dtype = "tf32";
    call->is_complex = call->dtype && call->dtype[0] == 'c';
}

wc_status wc_blas_call_parse(const char *function, const wc_arguments *arguments, wc_blas_call *call,
                             wc_error *err)
{
    char precision[2] = "";
    if (!parse_function(function, precision) || strstr(function, "_get_solutions")) {
        snprintf(call->obstacle, sizeof call->obstacle, "'%.60s' is not a GEMM", function);
        return WC_OK;
    }
    call->batch = 1;
    const bool is_batched = strstr(function, "batched") || strstr(function, "matmul");
    if (parse_transpose(arguments, "transA|transposeA", &call->trans_a, err) ||
        parse_transpose(arguments, "transB|transposeB", &call->trans_b, err) ||
        wc_argument_integer(arguments, "m|sizem", 0, &call->m, err) ||
        wc_argument_integer(arguments, "n|sizen", 0, &call->n, err) ||
        wc_argument_integer(arguments, "k|sizek", 0, &call->k, err) ||
        wc_argument_integer(arguments, "call_count", 0, &call->call_count, err) ||
        (is_batched && wc_argument_integer(arguments, "batch_count|batch", 0, &call->batch, err)))
        return WC_ERR_INPUT;
    const char *time_us = wc_argument(arguments, "us", NULL);
    if (time_us && (!wc_parse_number(time_us, &call->time_us) || call->time_us < 0))
        return wc_fail(err, WC_ERR_INPUT, "us is '%.40s', must be a number above 0", time_us);
    call->broadcast_b = call->batch > 1 && strcmp(wc_argument(arguments, "stride_b", ""), "0") == 0 &&
                        strcmp(wc_argument(arguments, "stride_c", ""), "0") != 0;
    parse_type(function, precision, arguments, call);
    const char *grouped = wc_argument(arguments, "grouped_gemm", "0");
    if (strcmp(grouped, "0") != 0 && strcmp(grouped, "false") != 0)
        snprintf(call->obstacle, sizeof call->obstacle, "a grouped GEMM; predict it as the kind vbatched");
    if (!call->m || !call->n || !call->k || !call->batch)
        snprintf(call->obstacle, sizeof call->obstacle, "m, n, k or the batch count is 0 or absent");
    return WC_OK;
}

void wc_blas_call_put(const wc_blas_call *call, wc_table *table, size_t row)
{
    if (call->dtype)
        wc_table_put(table, row, "dtype", call->dtype);
    wc_table_put(table, row, "trans_a", call->trans_a ? "T" : "N");
    wc_table_put(table, row, "trans_b", call->trans_b ? "T" : "N");
    wc_table_put_number(table, row, "m", (double)call->m);
    wc_table_put_number(table, row, "n", (double)call->n);
    wc_table_put_number(table, row, "k", (double)call->k);
    wc_table_put_number(table, row, "batch", (double)call->batch);
    if (call->broadcast_b)
        wc_table_put(table, row, "broadcast_b", "1");
    if (call->call_count)
        wc_table_put_number(table, row, "call_count", (double)call->call_count);
    if (call->time_us > 0)
        wc_put_measured(table, row, "time_us", call->time_us);
}
