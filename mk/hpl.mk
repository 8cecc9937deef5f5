# HPL's shipped fits, their cross-validated error, and the MPI program that measures a cluster.
MEASUREMENTS ?= ../shared/measurements
.PHONY: hpl-calibration hpl-accuracy

$(BUILD)/hpl-calibration: $(BUILD)/obj/bench/hpl_calibration.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(LIBS) -o $@

# ONLY=dahu or ONLY=gpu does one half.
hpl-calibration: $(BUILD)/hpl-calibration
	ONLY=$(ONLY) $< write $(MEASUREMENTS) configs/fits

hpl-accuracy: $(BUILD)/hpl-calibration
	ONLY=$(ONLY) $< validate $(MEASUREMENTS)
