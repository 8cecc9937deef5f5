/* Lists of matrix sizes, from a file or by name, the same for the measuring program and for the model. */
#ifndef WC_KERNELS_VBATCHED_SIZES_H
#define WC_KERNELS_VBATCHED_SIZES_H

#include <stdint.h>

#include "wavecast/vbatched.h"

enum { WC_VBATCHED_MOST_MATRICES = 1 << 20, WC_VBATCHED_LARGEST_DRAWN = 1 << 16 };

/* `sizes` is a CSV file with the columns m, n, k and optionally count, a list such as
 * 64x784x192+96x784x192x32 (the fourth number is a count), or one of these names:
 *   uniform       `batch` matrices; each of m, n and k is a random multiple of 8 up to max_dim
 *   skewed        the same, but 95% of the matrices only go up to a quarter of max_dim
 *   odd           as uniform, but any whole number, so most operands are not aligned
 *   equal         every size is max_dim
 *   inception-3a  the last convolution of each branch of that GoogLeNet module, for `batch` images */
typedef struct {
    const char *sizes;
    int max_dim, batch, seed;
} wc_vbatched_recipe;

/* Ends with NULL. The names from WC_VBATCHED_FIRST_INCEPTION on are GoogLeNet's nine modules. */
extern const char *const wc_vbatched_size_names[];
enum {
    WC_VBATCHED_UNIFORM,
    WC_VBATCHED_SKEWED,
    WC_VBATCHED_ODD,
    WC_VBATCHED_EQUAL,
    WC_VBATCHED_FIRST_INCEPTION
};

/* The index among the names, or -1 for a file. */
int wc_vbatched_size_name_index(const char *sizes);

/* Sets m, n and k of each matrix. The caller frees *matrices. */
wc_status wc_vbatched_make_sizes(const wc_vbatched_recipe *recipe, wc_vbatched_matrix **matrices,
                                 size_t *count, wc_error *err);

/* Lays the matrices end to end, densely, from the addresses `starts` of A, B and C, and counts the elements
 * of each. `matrices` is the writable array of `batch`. */
void wc_vbatched_pack(const wc_vbatched_batch *batch, wc_vbatched_matrix *matrices, const uintptr_t starts[3],
                      size_t elements[3]);

#endif
