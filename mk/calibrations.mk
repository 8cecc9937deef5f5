# The shipped fits, from files named KIND_DEVICE.csv or KIND_DEVICE_ANYTHING.csv in MEASUREMENTS and measurements/.
# `make calibrations MEASUREMENTS=FOLDER [ONLY=h100-conv]` rewrites them; the next `make` compiles them in.
MEASUREMENTS ?= ../shared/measurements
MEASURED_DEVICES := h100 mi210 mi100 mi50 mi300x

.PHONY: calibrations
calibrations: $(BUILD)/wavecast
	@sh scripts/fit-calibrations $< "$(MEASUREMENTS)" "$(ONLY)" $(MEASURED_DEVICES)

# The hold-out checks of docs/accuracy.md. ONLY picks among unseen, what-if, fresh, derived and largest.
.PHONY: accuracy
accuracy: $(BUILD)/wavecast
	@sh scripts/check-accuracy $< "$(MEASUREMENTS)" "$(ONLY)"
