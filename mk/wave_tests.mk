# The wave primitives' tests bring kernels of their own, and run the FMA fallback on the executor too.
$(eval $(call kernel_flavour_rule,cpu,FMA))
$(BUILD)/tests/kernels/test_wave: $(addprefix $(cpu_DIR)/,tests/kernels/wave_probes.NVIDIA.o \
  tests/kernels/wave_probes.AMD.o kernels/wave/self_test.FMA.o)
