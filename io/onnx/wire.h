/* An ONNX file's bytes as messages, without its weights. */
#ifndef WC_IO_ONNX_WIRE_H
#define WC_IO_ONNX_WIRE_H

#include <stdbool.h>

#include "base/error.h"
#include "onnx.pb-c.h"

/* Reads no large tensor's data. Free the result with onnx__model_proto__free_unpacked. */
wc_status wc_onnx_unpack(const char *data, size_t length, Onnx__ModelProto **model, wc_error *err);

#endif
