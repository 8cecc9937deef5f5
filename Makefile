# Sources are found by folder, so a new file needs no line here. mk/ holds the targets beyond the library.
BUILD ?= build
CFLAGS ?= -O2 -g1
ifdef SANITIZE
CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
WARNINGS := -Wall -Wextra -Wconversion -Wshadow $(if $(WERROR),-Werror)
# No fused multiply-add contraction: a calibration must come out the same on every processor.
WC_CFLAGS := -std=c11 -D_XOPEN_SOURCE=700 -I. -Iinclude -I$(BUILD)/generated -fPIC -fno-semantic-interposition \
  -ffp-contract=off -fno-math-errno -pthread
LIBS := -lgsl -lgslcblas
LIBS += -lyaml
LIBS += -lcsv
LIBS += -lm -ldl

sources_in = $(sort $(foreach folder,$(1),$(wildcard $(folder)/*.c $(folder)/*/*.c)))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIBRARY_SOURCES := $(call sources_in,base model sim calibrate study io plots api)
CLI_SOURCES := $(call sources_in,cli)
PRESETS := $(sort $(wildcard configs/*/*.yaml))
LIBRARY := $(BUILD)/libwavecast.a
LIBRARY_OBJECTS := $(call objects_of,$(LIBRARY_SOURCES)) $(BUILD)/obj/presets.o

.PHONY: all clean demo
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/wavecast $(LIBRARY)

include $(sort $(wildcard mk/*.mk))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(WC_CFLAGS) $(if $(filter tests/%,$<),-Wall -Wextra,$(WARNINGS)) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Presets are compiled in, so the program and the library work wherever they are copied.
$(BUILD)/generated/presets.c: scripts/embed-presets $(PRESETS) $(wildcard configs/*)
	@mkdir -p $(@D)
	sh scripts/embed-presets $(PRESETS) >$@

$(BUILD)/obj/presets.o: $(BUILD)/generated/presets.c
	@mkdir -p $(@D)
	$(CC) $(WC_CFLAGS) -c $< -o $@

$(LIBRARY): $(LIBRARY_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/wavecast: $(call objects_of,$(CLI_SOURCES)) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(LIBS) -o $@

demo: $(BUILD)/wavecast
	$(BUILD)/wavecast predict examples/resnet50.csv --device mi210 n=32 dtype=f16

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
