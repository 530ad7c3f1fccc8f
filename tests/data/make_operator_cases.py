"""Writes tests/data/onnx/operators: cases that ONNX 1.12's own suite lacks, with ONNX Runtime's results."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

FOLDER = Path(__file__).resolve().parents[1] / "data/onnx/operators"
RANDOM = np.random.default_rng(0)


def reals(*shape):
    return RANDOM.normal(0, 1.5, shape).astype("f4")


def whole(*values):
    return np.array(values, "i8")


def operands(names):
    """A dash stands for one that is left out."""
    return [name.strip("-") for name in names.split()]


def case(name, nodes, opset=20, **inputs):
    """Each node is (operator, inputs, output, attributes). The last one's output is the result."""
    made = [
        helper.make_node(op.rpartition(".")[2], operands(used), [result], domain=op.rpartition(".")[0], **attributes)
        for op, used, result, attributes in nodes
    ]
    types = {key: helper.np_dtype_to_tensor_dtype(value.dtype) for key, value in inputs.items()}
    ports = [helper.make_tensor_value_info(key, types[key], value.shape) for key, value in inputs.items()]
    graph = helper.make_graph(made, name, ports, [helper.make_empty_tensor_value_info(nodes[-1][2])])
    sets = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", 1)]
    sets += [helper.make_opsetid("com.microsoft", 1)] * any(node.domain == "com.microsoft" for node in made)
    model = helper.make_model(graph, opset_imports=sets, ir_version=9)
    outputs = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    data = FOLDER / name / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(model, FOLDER / name / "model.onnx")
    for kind, arrays in (("input", inputs.values()), ("output", outputs)):
        for i, array in enumerate(arrays):
            onnx.save_tensor(numpy_helper.from_array(array), data / f"{kind}_{i}.pb")


def single(name, op, *inputs, opset=20, **attributes):
    named = {f"x{i}": value for i, value in enumerate(inputs)}
    case(name, [(op, " ".join(named), "y", attributes)], opset, **named)


def constant(name, value):
    return "Constant", "", name, {"value": numpy_helper.from_array(np.array(value))}


single("gelu", "Gelu", reals(9))
single("gelu_tanh", "Gelu", reals(9), approximate="tanh")
single("mish", "Mish", reals(9))
single("scaler_of_integers", "ai.onnx.ml.Scaler", whole([1, 2, 3]), offset=[0.5, 1.0, -2.0], scale=[0.25, 2.0, 1.5])
single("dense_conv", "Conv", reals(2, 2, 1, 3), reals(4, 2, 1, 3), reals(4))
single("matmul_of_vector_and_stack", "MatMul", reals(3), reals(2, 3, 4))
single("matmul_of_stack_and_vector", "MatMul", reals(2, 4, 3), reals(3))
single("mean_of_integers", "ReduceMean", whole([5, 2], [-5, -2]), whole(1))
single("div_of_integers", "Div", whole(7, -7, 7, 1), whole(2, 2, -2, -3))
single("pow_of_integers", "Pow", whole(2, 10, -3), np.array([-1, 0.5, 3], "f4"))
single("pow_of_any_exponent", "Pow", np.abs(reals(6)), np.array([[0, 1.5, -0.5, -2, 7, 20]], "f4"))
single("cast_to_bool", "Cast", np.array([-2.5, 0, 0.25], "f4"), to=TensorProto.BOOL)
single("cast_to_integer", "Cast", np.array([-2.5, 0, 1.75], "f4"), to=TensorProto.INT32)
single("slice_back_from_before_the_start", "Slice", reals(3), whole(-10), whole(-20), whole(0), whole(-1))
case("mean_after_abs", [("Abs", "x", "a", {}), ("ReduceMean", "a", "y", {})], x=whole(-5, 2))
MASK = [constant("zero", np.float32(0)), constant("never", np.float32(-np.inf)), ("Greater", "x zero", "allowed", {})]
MASKED = [*MASK, ("Where", "allowed x never", "q", {})]
SCORES = np.array([[-1, 2, 0.5], [3, -2, 4]], "f4")
case("masked_argmax", [*MASKED, ("ArgMax", "q", "y", {"axis": 1})], x=SCORES)
case("masked_softmax", [*MASKED, ("Softmax", "q", "y", {})], x=SCORES)
case("where_avoids_nan", [*MASK, ("Log", "x", "l", {}), ("Where", "allowed l zero", "y", {})], x=SCORES)
weights = {"w": reals(1, 8, 3), "r": reals(1, 8, 2), "b": reals(1, 16), "h": reals(1, 2, 2), "c": reals(1, 2, 2)}
case("lstm_with_state", [constant("n", np.array([3, 3], "i4")), ("LSTM", "x w r b n h c", "y", {"hidden_size": 2})],
     x=reals(3, 2, 3), **weights)
single("gru_linear_before_reset", "GRU", reals(3, 2, 3), reals(1, 6, 3), reals(1, 6, 2), reals(1, 12), hidden_size=2,
       linear_before_reset=1)

STEPS = reals(3, 2, 3)
single("rnn_relu_backwards", "RNN", STEPS, reals(1, 2, 3), reals(1, 2, 2), hidden_size=2, activations=["Relu"],
       direction="reverse")
single("lstm_both_ways", "LSTM", STEPS, reals(2, 8, 3), reals(2, 8, 2), reals(2, 16), hidden_size=2,
       direction="bidirectional")
single("swish", "Swish", reals(9), alpha=0.7, opset=24)
single("rms_normalisation", "RMSNormalization", reals(2, 3, 2), reals(3, 2), axis=1, opset=23)
single("simplified_layer_normalisation", "SimplifiedLayerNormalization", reals(2, 3), reals(3), epsilon=0.1)
single("group_normalisation", "GroupNormalization", reals(2, 4, 3), reals(4), reals(4), num_groups=2, opset=21)
single("l1_normalisation", "LpNormalization", reals(2, 3), p=1, axis=0)
single("l2_normalisation", "LpNormalization", reals(2, 3))
single("attention_causal", "Attention", reals(1, 3, 8), reals(1, 3, 4), reals(1, 3, 6), q_num_heads=4, kv_num_heads=2,
       is_causal=1, opset=23)
single("attention_masked", "Attention", reals(1, 2, 2, 3), reals(1, 2, 3, 3), reals(1, 2, 3, 2), SCORES > 0, scale=0.3,
       opset=23)
single("einsum_of_three", "Einsum", reals(2, 3), reals(4, 3, 2), reals(2, 2), equation="bi,oij,bj->ob")
single("einsum_without_an_arrow", "Einsum", reals(2, 1, 3, 2), reals(1, 3, 2, 2), equation="...ji,...ia")
single("conv1d_dilated_in_groups", "Conv", reals(1, 4, 7), reals(6, 2, 3), reals(6), group=2, dilations=[2],
       pads=[3, 1], strides=[2])
single("average_pool_overhanging", "AveragePool", reals(1, 2, 6), kernel_shape=[3], strides=[2], pads=[1, 1],
       ceil_mode=1, count_include_pad=1)
single("pad_wrapping_one_axis", "Pad", reals(2, 3), whole(2, 1), np.array(0, "f4"), whole(-1), mode="wrap")
single("pad_cropping", "Pad", reals(2, 4), whole(1, -1, 0, -2), np.array(0.5, "f4"))
single("scatter_greatest", "ScatterElements", reals(4), whole(1, -3, 3), reals(3), reduction="max")
single("quick_gelu", "com.microsoft.QuickGelu", reals(9), alpha=1.0)
single("runtime_gelu", "com.microsoft.Gelu", reals(9))
single("bias_gelu", "com.microsoft.BiasGelu", reals(2, 3), reals(3))
single("fast_gelu", "com.microsoft.FastGelu", reals(2, 3), reals(3))
single("fused_gemm", "com.microsoft.FusedGemm", reals(2, 3), reals(4, 3), reals(4), transB=1, alpha=0.5,
       activation="LeakyRelu", activation_alpha=0.2)
single("fused_matmul", "com.microsoft.FusedMatMul", reals(3, 2, 4), reals(2, 5, 3), alpha=0.5, transA=1, transB=1,
       transBatchA=1)
single("fused_conv", "com.microsoft.FusedConv", reals(1, 2, 3, 3), reals(2, 2, 2, 2), reals(2), reals(1, 2, 2, 2),
       activation="Clip", activation_params=[-1.0, 2.0])
single("skip_layer_normalisation", "com.microsoft.SkipLayerNormalization", reals(1, 2, 4), reals(1, 2, 4), reals(4),
       reals(4), reals(4))

NO_REGION = np.zeros(0, "f4")
for mode in ("nearest", "linear", "cubic"):
    for rule in ("half_pixel", "pytorch_half_pixel", "asymmetric", "half_pixel_symmetric"):
        scales = [constant("r", NO_REGION), constant("s", np.array([1, 1, 0.6, 1.7], "f4"))]
        settings = {"mode": mode, "coordinate_transformation_mode": rule}
        case(f"resize_{mode}_{rule}", [*scales, ("Resize", "x r s", "y", settings)], x=reals(1, 1, 7, 3))
single("resize_of_opset_10", "Resize", reals(1, 1, 5, 3), np.array([1, 1, 0.7, 1.5], "f4"), opset=10)
single("conv_transposed_in_groups", "ConvTranspose", reals(2, 4, 3, 2), reals(4, 3, 2, 3), reals(6), group=2,
       strides=[2, 3], dilations=[2, 1], pads=[1, 0, 0, 2], output_padding=[1, 0])
single("conv_transposed_same_lower", "ConvTranspose", reals(1, 1, 3), reals(1, 2, 3), strides=[2],
       auto_pad="SAME_LOWER")
single("gru_with_other_activations", "GRU", STEPS, reals(2, 6, 3), reals(2, 6, 2), hidden_size=2,
       direction="bidirectional", activations=["HardSigmoid", "LeakyRelu", "Sigmoid", "Elu"],
       activation_alpha=[0.3, 0.1, 0.7], activation_beta=[0.4])
SMALL = RANDOM.integers(-50, 50, (2, 5, 8)).astype("i1")
case("lstm_quantised", [constant("n", np.array([3], "i4")), constant("s", np.array([0.01, 0.02], "f4")),
                        constant("z", np.zeros(2, "i1")), constant("w", SMALL[:, :3]), constant("r", SMALL[:, 3:]),
                        ("com.microsoft.DynamicQuantizeLSTM", "x w r b n h h - s z s z", "y",
                         {"hidden_size": 2, "direction": "bidirectional"})],
     x=reals(3, 1, 3), b=reals(2, 16), h=reals(2, 1, 2))
