#include "cli/command.h"

wc_status wc_cli_with_files(const char *const *paths, size_t count, const wc_options *options,
                            wc_status (*use)(const wc_table *const *, size_t, const wc_options *, wc_table **,
                                             wc_error *),
                            wc_table **result, wc_error *err)
{
    wc_table *files[WC_CLI_MOST_OPERANDS] = {0};
    wc_status status = WC_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = wc_read(paths[i], options, &files[i], err);
    if (!status)
        status = use((const wc_table *const *)files, count, options, result, err);
    for (size_t i = 0; i < count; i++)
        wc_table_free(files[i]);
    return status;
}
