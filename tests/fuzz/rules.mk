# libFuzzer targets. A second make builds them, and all that they link, with clang in build/fuzz.

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_WRAPS := -Wl,--wrap=open_regular_file,--wrap=open_guarded

.PHONY: fuzz fuzz-programs

fuzz-programs:
	+@$(BUILD_NOW) -s BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
		CPPFLAGS=-Dmain=linescope_main $(FUZZ:%=$(FUZZ_BUILD)/fuzz_%)

fuzz: ## fuzz each parser, or FUZZ=name, for FUZZ_SECONDS (600) of CPU time
	@$(PACKAGES) install build test fuzz
	+@$(BUILD_NOW) -s fuzz-programs
	PYTHONPATH=tests/e2e python3 -B tests/fuzz/run.py $(FUZZ_BUILD) $(FUZZ_SECONDS) $(FUZZ)

$(FUZZ_NAMES:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/harness.o $(OBJECTS)
	$(CC) -pthread $(CFLAGS) -fsanitize=fuzzer $(FUZZ_WRAPS) $(LDFLAGS) $^ $(PROJECT_LIBS) -o $@

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
