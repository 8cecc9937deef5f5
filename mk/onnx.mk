# The ONNX reader's message types are generated from the schema that libonnx-dev installs.
ONNX_PROTO_DIR ?= /usr/include/onnx
LIBS += -lprotobuf-c
LIBS += -ljansson
LIBRARY_OBJECTS += $(BUILD)/obj/onnx.pb-c.o

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: $(ONNX_PROTO_DIR)/%.proto
	@mkdir -p $(@D)
	protoc-c -I$(ONNX_PROTO_DIR) --c_out=$(@D) $*.proto

$(BUILD)/obj/onnx.pb-c.o: $(BUILD)/generated/onnx.pb-c.c
	@mkdir -p $(@D)
	$(CC) $(WC_CFLAGS) $(CFLAGS) -c $< -o $@

$(call objects_of,$(wildcard io/onnx/*.c)): | $(BUILD)/generated/onnx.pb-c.h
