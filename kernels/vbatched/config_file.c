#include "kernels/files/csv.h"
#include "wavecast/vbatched.h"

static wc_status keep_first(void *context, const char *const *cells, wc_error *err)
{
    wc_vbatched_config *first = context, other;
    return wc_vbatched_config_parse(cells[0], first->tile_m ? &other : first, err);
}

wc_status wc_vbatched_config_load(const char *path, wc_vbatched_config *config, wc_error *err)
{
    wc_vbatched_config first = {0};
    const wc_status status =
        wc_csv_read_columns(path, (const char *const[]){"config", NULL}, 1, keep_first, &first, err);
    if (status == WC_OK)
        *config = first;
    return status;
}
