# The CPU's batch-as-vector kernel uses OpenMP and is compared with libxsmm where the compiler finds them.
# OPENMP= or LIBXSMM= leaves one out. Each probe runs once, and only if something needs its answer.
links_with = $(shell printf '%b' '$(1)int main(void){return 0;}' | \
  $(CC) $(CPPFLAGS) $(LDFLAGS) -x c - $(2) -o /dev/null 2>/dev/null && echo '$(2)')
hash := \#
OPENMP = $(eval OPENMP := $(call links_with,$(hash)include <omp.h>\n,-fopenmp))$(OPENMP)
LIBXSMM = $(eval LIBXSMM := $(call links_with,$(hash)include <libxsmm.h>\n,-lxsmm -lxsmmnoblas -lrt -lm))$(LIBXSMM)

$(cpu_DIR)/kernels/lanes/lanes.o: KERNEL_CFLAGS += $(OPENMP)
$(cpu_DIR)/kernels/measure/batched_libraries.o: KERNEL_CFLAGS += -DWC_HAS_DLOPEN $(if $(LIBXSMM),-DWC_HAS_LIBXSMM)
LANES_LIBS = $(OPENMP) $(LIBXSMM) -ldl

$(BUILD)/bench/bench_lanes: $(patsubst %.c,$(cpu_DIR)/%.o,$(wildcard kernels/lanes/*.c))
$(BUILD)/bench/bench_lanes: LIBS += $(LIBRARY) -lm $(OPENMP)

# Retrains the shipped algorithm selector. Only this program links libsvm.
.PHONY: selector
selector: $(BUILD)/train-selector
	$< sw26010pro configs/selectors/sw26010pro.yaml

$(BUILD)/train-selector: $(BUILD)/obj/tools/train_selector.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lsvm $(LIBS) -o $@
