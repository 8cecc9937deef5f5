#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "io/reader.h"
#include "tests/support/network.h"
#include "tests/support/onnx_text.h"

static const wc_table *read_text(const char *lines, const char *arguments)
{
    return wc_test_network(wc_test_onnx("model.onnx", lines), arguments);
}

static const char *refusal(const char *lines, const char *arguments)
{
    return wc_test_network_refusal(wc_test_onnx("model.onnx", lines), arguments);
}

static const char images[] = "input x batch 8 16 16\nweight onnx::Conv_1 16 8 3 3\nweight onnx::Conv_2 16\n"
                             "weight w 16 16 1 1\nweight b 16\nweight fc 10 16\n"
                             "Conv x,onnx::Conv_1,onnx::Conv_2 a pads=1,1,1,1\nRelu a r\nConv r,w,b c\n"
                             "Add c,r s\nRelu s t\nMaxPool t p kernel_shape=2,2 strides=2,2\n"
                             "GlobalAveragePool p g\nFlatten g f\nGemm f,fc y transB=1\noutput y\n";

static const char encoder[] =
    "opset 11\ninput:7 ids batch sequence\nweight table 100 32\nweight w 32 32\nweight b 32\nweight g 32\n"
    "float two 2\nfloat tiny 1e-5\nints head 0 0 4 8\nints flat 0 0 32\nGather table,ids x\n"
    "ReduceMean x mean axes=-1,\nSub x,mean d\nPow d,two square\nReduceMean square v axes=-1,\nAdd v,tiny e\n"
    "Sqrt e root\nDiv d,root unit\nMul unit,g scaled\nAdd scaled,b n\nMatMul n,w product\nAdd b,product q\n"
    "Reshape q,head split\nTranspose split qt perm=0,2,1,3\nTranspose split kt perm=0,2,3,1\nMatMul qt,kt s\n"
    "Div s,two z\nSoftmax z p axis=3\nMatMul p,qt c\nTranspose c ct perm=0,2,1,3\nReshape ct,flat m\n"
    "Div m,two u\nErf u erf\nAdd erf,two one\nMul m,one gated\nMul gated,two y\noutput y\n";

static const char quantised[] =
    "input x batch 16 8 8\nweight:3 w 16 16 3 3\nfloat scale 0.1\nint zero 0\nQuantizeLinear x,scale q\n"
    "DequantizeLinear q,scale d\nDequantizeLinear w,scale wd\nConv d,wd c\nQuantizeLinear c,scale cq\n"
    "DequantizeLinear cq,scale cd\nMaxPool cd p kernel_shape=2,2\nQuantizeLinear p,scale pq\n"
    "QLinearConv pq,scale,zero,w,scale,zero,scale,zero l\nDequantizeLinear l,scale y\noutput y\n";

/* The expected shapes follow the formulas in ONNX's operator specification. */
static void shapes_follow_the_specification(void)
{
    static const char *const cases[][2] = {
        {"weight w 4 6 3 3\nConv x,w y strides=2,2 pads=0,0,1,1", "2x4x5x4"},
        {"weight w 6 1 3 3\nConv x,w y group=6 dilations=2,2 auto_pad=SAME_UPPER", "2x6x10x9"},
        {"weight w 6 4 3 3\nConvTranspose x,w y strides=2,2 pads=1,1,1,1 output_padding=1,1", "2x4x20x18"},
        {"MaxPool x y kernel_shape=3,3 strides=2,2 ceil_mode=1", "2x6x5x4"},
        {"AveragePool x y kernel_shape=2,2 strides=3,3 pads=0,0,1,1 ceil_mode=1", "2x6x4x3"},
        {"floats s 1 1 1.5 2\nResize x,,s y mode=linear", "2x6x15x18"},
        {"ints a -1\nints b -100\nints c 2\nints d -3\nSlice x,a,b,c,d y", "2x6x4x9"},
        {"ints s 1 5\nSplit x,s first,y axis=1", "2x5x10x9"},
        {"ints p 0 0 1 2 0 0 3 4\nPad x,p y", "2x6x14x15"},
        {"ReduceMax x y axes=1,-1 keepdims=0", "2x10"},
        {"ints i 0 1 1\nGather x,i y axis=2", "2x6x3x9"},
        {"weight w 6 9 5\nMatMul x,w y", "2x6x10x5"},
        {"Einsum x,x y equation=bhqd,bhkd->bhqk", "2x6x10x10"},
        {"ints r 1 2 1 3\nTile x,r y", "2x12x10x27"},
        {"ints k 3\nTopK x,k values,y axis=1", "2x3x10x9"},
        {"Shape x s\nint zero 0\nGather s,zero n\nint three 3\nMul n,three m\nints axis 0\nUnsqueeze m,axis "
         "u\n"
         "ints rest -1\nConcat u,rest to axis=0\nReshape x,to y",
         "6x180"},
    };
    for (size_t i = 0; i < WC_COUNT(cases); i++) {
        char lines[512];
        snprintf(lines, sizeof lines, "input x 2 6 10 9\n%s\nNeg y probe\noutput probe\n", cases[i][0]);
        const wc_table *rows = read_text(lines, "");
        CHECK_TEXT(wc_table_get(rows, wc_test_find_row(rows, "layer", "probe"), "output"), cases[i][1]);
    }
}

static void a_convolution_row_has_the_work_of_its_node(void)
{
    uint64_t seed = 6;
    for (int trial = 0; trial < 60; trial++) {
        const int size = (int)wc_random_between(&seed, 9, 30), taps = (int)wc_random_between(&seed, 1, 5);
        const int stride = (int)wc_random_between(&seed, 1, 3), before = (int)wc_random_between(&seed, 0, 2);
        const int after = (int)wc_random_between(&seed, 0, 2);
        char lines[256];
        snprintf(lines, sizeof lines,
                 "input x 1 4 %d 7\nweight w 4 4 %d 1\n%s x,w y strides=%d,1 pads=%d,0,%d,0\noutput y\n",
                 size, taps, trial % 2 ? "ConvTranspose" : "Conv", stride, before, after);
        const wc_table *rows = read_text(lines, "");
        const int padded =
            (int)(wc_table_get_number(rows, 0, "h") + 2 * wc_table_get_number(rows, 0, "pad_h"));
        CU_ASSERT_EQUAL((padded - taps) / stride + 1,
                        trial % 2 ? size : (size + before + after - taps) / stride + 1);
        CHECK_TEXT(wc_table_get(rows, 0, "direction"), trial % 2 ? "bwd_data" : "fwd");
    }
}

static void bias_and_batch_norm_are_passes_unless_fused(void)
{
    const wc_table *rows = read_text(images, "batch=4 layout=nhwc dtype=f16");
    CHECK_TEXT(wc_test_column(rows, "operator"),
               "Conv BatchNormalization Relu Conv Bias Add Relu MaxPool GlobalAveragePool Gemm");
    CHECK_TEXT(wc_test_column(rows, "op"), "batch_norm relu broadcast add relu max sum");
    CHECK_TEXT(wc_table_get(rows, 7, "layout"), "nhwc");
    CHECK_TEXT(wc_table_get(rows, 8, "inner"), "16");
    CHECK_NEAR(wc_test_summary(rows, "parameters"), 1152 + 32 + 256 + 16 + 160, 0);
    /* The residual and the second convolution's output before and after its bias; the input is freed. */
    CHECK_BETWEEN(wc_test_summary(rows, "activations_gb") * (1 << 30) / (4 * 16 * 16 * 16 * 2), 1.99, 3.01);
    CHECK_TEXT(wc_test_column(read_text(images, "fusion=typical"), "operator"),
               "Conv+BatchNormalization+Relu Conv+Bias Add+Relu MaxPool GlobalAveragePool Gemm");
}

static void training_adds_both_gradients_but_none_for_the_input(void)
{
    const wc_table *rows = read_text(images, "mode=training batch=4");
    CHECK_TEXT(wc_test_column(rows, "direction"), "fwd fwd bwd_data bwd_weight bwd_weight");
    CHECK_CONTAINS(wc_test_column(rows, "op"), "batch_norm_grad");
    CHECK_CONTAINS(wc_test_column(rows, "operator"), "Accumulate");
    double gradient_bytes = 0;
    for (size_t row = 0; row < wc_table_row_count(rows); row++)
        gradient_bytes += atof(wc_table_get(rows, row, "gradient_bytes"));
    CHECK_NEAR(gradient_bytes, 4 * wc_test_summary(rows, "parameters"), 0);
    CHECK_NEAR(wc_test_summary(rows, "training_state_gb"), 3 * wc_test_summary(rows, "weights_gb"), 1e-6);
}

static void exported_operators_are_put_together_again(void)
{
    CHECK_TEXT(wc_test_column(read_text(encoder, "batch=2 sequence=24"), "operator"),
               "Gather LayerNormalization MatMul Copy Copy MatMul Div Softmax Copy MatMul Copy Gelu");
    const wc_table *rows = read_text(encoder, "batch=2 sequence=24 attention=fused");
    CHECK_TEXT(wc_test_column(rows, "operator"), "Gather LayerNormalization MatMul Attention Gelu");
    CHECK_TEXT(wc_test_column(rows, "keys"), "24");
    CHECK_TEXT(wc_test_column(rows, "heads"), "4");
    CHECK_TEXT(wc_test_column(rows, "n"), "48");
}

static void quantised_operators_run_in_integers(void)
{
    const wc_table *rows = read_text(quantised, "");
    CHECK_TEXT(wc_test_column(rows, "operator"), "QuantizeLinear Conv MaxPool QLinearConv DequantizeLinear");
    CHECK_TEXT(wc_test_column(rows, "dtype"), "f32 i8 i8 i8 f32");
}

static void an_unknown_operator_is_named_and_timed(void)
{
    const char *path =
        wc_test_onnx("unknown.onnx", "input x 64 512\nweight w 7 9\nacme.Mystery x m\n"
                                     "declare m 64 7\nMatMul m,w p\nNonZero p n\nMatMul n,w y\noutput y\n");
    const wc_table *rows = wc_test_network(path, "--device=h100");
    CHECK_TEXT(wc_table_get(wc_table_summary(rows), 0, "unknown_operators"), "Mystery NonZero MatMul");
    CHECK_CONTAINS(wc_table_get(rows, 0, "note"), "no model: taken as one pass");
    CHECK_TEXT(wc_table_get(rows, 1, "k"), "7");
    CU_ASSERT(wc_table_get_number(rows, 0, "high_us") > 3 * wc_table_get_number(rows, 0, "predicted_us"));
    CU_ASSERT(wc_table_get_number(rows, 0, "predicted_us") > 1);
    CHECK_CONTAINS(wc_test_wavecast("import %s", path).err, "no model for Mystery");
}

static void open_and_fixed_axes(void)
{
    static const char open[] = "input x N 3 rows columns\nRelu x y\noutput y\n";
    CHECK_TEXT(wc_test_column(read_text(open, "batch=2 height=5 width=7"), "output"), "2x3x5x7");
    CHECK_TEXT(wc_test_column(read_text(open, "axes=rows:4,x.3:6"), "output"), "1x3x4x6");
    CHECK_CONTAINS(refusal(open, ""), "axes=rows:SIZE");
    CHECK_CONTAINS(refusal(images, "height=32"), "no such open axis");
    CHECK_CONTAINS(refusal(images, "n=32"), "did you mean 'batch'?");
    CHECK_CONTAINS(refusal(images, "batch=0"), "batch is '0'");
    static const char fixed[] =
        "input x 1 4 2\nints s 1 -1\nweight w 8 3\nReshape x,s f\nMatMul f,w y\noutput y\n";
    CHECK_TEXT(wc_test_column(read_text(fixed, "batch=5"), "output"), "5x3");
    static const char bare[] = "input x batch 3 8 8\ninput w 4 3 1 1\nConv x,w y\noutput y\n";
    CHECK_NEAR(wc_test_summary(read_text(bare, "batch=3"), "parameters"), 12, 0);
}

static void functions_are_expanded_within_limits(void)
{
    CHECK_TEXT(wc_test_column(read_text("input x 4 4\nfunction Twice a b\nRelu a t\nNeg t b\nend\n"
                                        "local.Twice x m\nlocal.Twice m y\noutput y\n",
                                        ""),
                              "operator"),
               "Relu Neg Relu Neg");
    CHECK_CONTAINS(
        refusal("input x 4 4\nfunction Loop a b\nlocal.Loop a b\nend\nlocal.Loop x y\noutput y\n", ""),
        "deeper than the limit");
}

static void damaged_files_are_refused(void)
{
    CHECK_CONTAINS(refusal("input x 2 3\nweight w 4 5\nMatMul x,w y\noutput y\n", ""),
                   "MatMul 'y': the shapes 2x3 and 4x5 do not fit");
    CHECK_CONTAINS(refusal("input x 2 3\nRelu z y\noutput y\n", ""), "no earlier node or input gives 'z'");
    CHECK_CONTAINS(refusal("input x 2000000000 2000000000\nRelu x y\noutput y\n", ""),
                   "at most 1e+15 elements");
    wc_text model = {0}, nested = {0}, outer = {0};
    wc_onnx_from_text(images, &model);
    for (size_t length = 2; length < model.length; length += 7) {
        wc_table *rows = NULL;
        wc_error err;
        const wc_input input = {.path = "cut", .data = model.data, .length = length};
        CU_ASSERT_EQUAL(wc_read_input(&input, &rows, &err), WC_ERR_INPUT);
        CHECK_CONTAINS(err.message, "cut: the ONNX file is truncated");
    }
    /* Graph, node, attribute, graph, ... */
    for (int depth = 0; depth < 90; depth++) {
        wc_wire_message(&outer, (const unsigned[]){6, 5, 1}[depth % 3], &nested);
        nested = outer;
        outer = (wc_text){0};
    }
    model.length = 2;
    wc_wire_message(&model, 7, &nested);
    CHECK_CONTAINS(wc_test_network_refusal(wc_test_bytes("deep.onnx", model.data, model.length), ""),
                   "nested deeper");
    wc_text_free(&model);
}

/* The counts are torchvision's. */
static void the_sample_networks_have_their_parameters(void)
{
    static const struct {
        const char *name;
        double parameters;
    } samples[] = {{"samples/onnx/resnet50.onnx", 25557032},
                   {"samples/onnx/googlenet.onnx", 6624904},
                   {"samples/onnx/vgg16.onnx", 138357544},
                   {"samples/onnx/mobilenet_v2.onnx", 3504872}};
    for (size_t i = 0; i < WC_COUNT(samples); i++) {
        const char *path = wc_test_shared(samples[i].name);
        if (path)
            CHECK_NEAR(wc_test_summary(wc_test_network(path, ""), "parameters"), samples[i].parameters, 0);
    }
}

WC_TEST_MAIN(WC_TEST(shapes_follow_the_specification), WC_TEST(a_convolution_row_has_the_work_of_its_node),
             WC_TEST(bias_and_batch_norm_are_passes_unless_fused),
             WC_TEST(training_adds_both_gradients_but_none_for_the_input),
             WC_TEST(exported_operators_are_put_together_again), WC_TEST(quantised_operators_run_in_integers),
             WC_TEST(an_unknown_operator_is_named_and_timed), WC_TEST(open_and_fixed_axes),
             WC_TEST(functions_are_expanded_within_limits), WC_TEST(damaged_files_are_refused),
             WC_TEST(the_sample_networks_have_their_parameters))
