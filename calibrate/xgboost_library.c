#include "calibrate/xgboost_library.h"

#include <dlfcn.h>
#include <string.h>

static bool find(void *handle, const char *name, void *function)
{
    void *address = dlsym(handle, name);
    memcpy(function, &address, sizeof address);
    return address;
}

bool wc_xgboost_load(wc_xgboost *library)
{
    void *handle = dlopen("libxgboost.so", RTLD_NOW);
    if (!handle)
        handle = dlopen("libxgboost.so.0", RTLD_NOW);
    bool is_whole = handle;
#define FIND(name) is_whole = is_whole && find(handle, #name, &library->name);
    WC_XGBOOST_FUNCTIONS(FIND)
#undef FIND
    return is_whole;
}
