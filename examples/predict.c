/* Predicts a workload on a device:  predict gemm mi210 dtype=f16 m=4096 n=4096 k=4096
 * Build:  cc predict.c $(pkg-config --cflags --libs wavecast) -o predict */
#include <stdio.h>
#include <string.h>

#include <wavecast/wavecast.h>

static void show_message(void *user, wc_message_level level, const char *message)
{
    (void)user;
    fprintf(stderr, "%s: %s\n", level == WC_WARNING ? "warning" : "note", message);
}

static wc_status add_field(wc_options *options, char *word, wc_error *err)
{
    char *value = word + strcspn(word, "=");
    if (*value)
        *value++ = '\0';
    return wc_options_add_field(options, word, value, err);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: predict KIND|FILE DEVICE [key=value ...]\n", stderr);
        return 2;
    }
    wc_options *options = wc_options_new();
    if (!options)
        return 1;
    wc_options_on_message(options, show_message, NULL);

    wc_error err;
    wc_device *device = NULL;
    wc_table *rows = NULL;
    wc_status status = wc_device_open(argv[2], options, &device, &err);
    for (int i = 3; !status && i < argc; i++)
        status = add_field(options, argv[i], &err);
    if (!status)
        status = wc_workload_read(argv[1], options, &rows, &err);
    if (!status)
        status = wc_predict(device, rows, options, &err);

    if (status) {
        fprintf(stderr, "predict: %s\n", err.message);
    } else {
        const wc_table *total = wc_table_summary(rows);
        printf("%.1f us (90%% interval %.1f to %.1f), bottleneck %s, evidence %s\n",
               wc_table_get_number(total, 0, "predicted_us"), wc_table_get_number(total, 0, "low_us"),
               wc_table_get_number(total, 0, "high_us"), wc_table_get(total, 0, "bottleneck"),
               wc_table_get(total, 0, "evidence"));
    }
    wc_table_free(rows);
    wc_device_free(device);
    wc_options_free(options);
    return status == WC_OK ? 0 : status == WC_ERR_INPUT ? 2 : 1;
}
