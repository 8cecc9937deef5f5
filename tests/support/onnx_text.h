/* Small ONNX models, written from one line for each input, weight, node and output:
 *     input x batch 3 8 8          a name is an open axis; input:7 has the element type 7
 *     weight w 4 3 3 3             without data; weight:3 has the element type 3
 *     ints shape 0 -1              a list of int64; `int` for a scalar, `floats` and `float` likewise
 *     Conv x,w y pads=1,1,1,1      one number is an integer, unless a comma follows; other values are text
 *     output y                     `declare y 2 3` states a value's shape
 *     opset 11
 *     function Name in1,in2 out    the nodes up to `end` are its body; `local.Name` calls it
 * A node's name is its first output's. */
#ifndef WC_TESTS_SUPPORT_ONNX_TEXT_H
#define WC_TESTS_SUPPORT_ONNX_TEXT_H

#include "base/text.h"

void wc_onnx_from_text(const char *lines, wc_text *model);
/* The path of the model in the scratch folder. */
const char *wc_test_onnx(const char *name, const char *lines);
const char *wc_test_bytes(const char *name, const char *data, size_t length);

/* Appends a field of protobuf's wire format. */
void wc_wire_bytes(wc_text *message, unsigned field, const char *data, size_t length);
/* The same with a message, which it frees. */
void wc_wire_message(wc_text *message, unsigned field, wc_text *inner);

#endif
