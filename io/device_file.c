#include "io/device_file.h"

#include <string.h>

#include "io/calibration_file.h"
#include "io/description.h"
#include "io/yaml_file.h"

/* Takes the calibration out of `settings`, and leaves any misspelling of its key to be refused. */
static wc_status take_calibration(wc_settings *settings, wc_calibration **calibration, wc_error *err)
{
    const wc_status status = wc_calibration_read(settings, calibration, err);
    size_t kept = 0;
    for (size_t i = 0; i < settings->count; i++) {
        const char *path = settings->items[i].path;
        if (strcmp(path, "calibration") != 0 && strncmp(path, "calibration.", strlen("calibration.")) != 0)
            settings->items[kept++] = settings->items[i];
    }
    settings->count = kept;
    return status;
}

wc_status wc_device_adopt(wc_settings *settings, wc_device **device, wc_error *err)
{
    wc_calibration *calibration = NULL;
    wc_status status = take_calibration(settings, &calibration, err);
    if (!status)
        status = wc_device_from_settings(settings, device, err);
    if (status)
        wc_calibration_free(calibration);
    else
        (*device)->calibration = calibration;
    return status;
}

wc_status wc_device_load(const char *name_or_path, const char *relative_to, const wc_options *options,
                         wc_device **device, wc_error *err)
{
    wc_settings settings = {0};
    wc_status status = wc_description_load("devices", name_or_path, relative_to, &settings, err);
    if (!status)
        status = wc_description_override(&settings, options, err);
    if (!status)
        status = wc_device_adopt(&settings, device, err);
    wc_settings_free(&settings);
    return status;
}

wc_status wc_device_open(const char *name_or_path, const wc_options *options, wc_device **device,
                         wc_error *err)
{
    return wc_device_load(name_or_path, NULL, options, device, err);
}

void wc_device_write(wc_text *out, const wc_device *device, const wc_calibration *calibration)
{
    wc_text_printf(out, "format: 1\n");
    wc_yaml_write_settings(out, &device->settings, 0);
    if (calibration)
        wc_calibration_write(out, calibration, &device->hardware);
}
