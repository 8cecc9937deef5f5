# Each tests/FOLDER/test_NAME.c and bench/bench_NAME.c is a program. `make test ONLY=model/` runs a subset.
matching = $(if $(ONLY),$(foreach file,$(1),$(if $(findstring $(ONLY),$(file)),$(file))),$(1))
TEST_SOURCES := $(call matching,$(sort $(wildcard tests/*/test_*.c tests/*/*/test_*.c)))
TEST_RUNS := $(patsubst %.c,run/%,$(TEST_SOURCES))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(call matching,$(sort $(wildcard bench/bench_*.c))))
TEST_SUPPORT := $(call objects_of,$(wildcard tests/support/*.c))

.PHONY: test bench $(TEST_RUNS)
test: $(TEST_RUNS)

$(TEST_RUNS): run/%: $(BUILD)/% $(BUILD)/wavecast
	@WAVECAST_BUILD=$(BUILD) $<

# A test that needs more objects or archives lists them as prerequisites of its program.
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(TEST_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $(filter %.o,$^) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group \
	  -lcunit $(LIBS) -o $@

bench: $(BENCHMARKS) $(BUILD)/wavecast
	@for program in $(BENCHMARKS); do WAVECAST_BUILD=$(BUILD) $$program || exit; done

$(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(BUILD)/obj/bench/timed_run.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(LIBS) -o $@

.PHONY: lint-flags
lint-flags:
	@echo $(WC_CFLAGS) $(LINT_FLAGS)
