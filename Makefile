# Everything that this makes goes to build/. `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g -flto=auto
WORKLOAD_CC ?= $(CC)
PACKAGES := .ci/packages
SUITE := all
THIN ?= 1

LIBRARIES := ncursesw libelf libdw jansson libzstd zlib libpcre2-8 libunwind-generic
PKG_CONFIG ?= pkg-config
LIBRARY_FLAGS := $(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null)
PROJECT_FLAGS = -std=gnu11 -D_GNU_SOURCE -I. -pthread -Wall -Wextra $(if $(CI),-Werror) $(LIBRARY_FLAGS)
PROJECT_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lZydis -lpfm -liberty -lutil -lm

SOURCES := $(filter-out src/package/%,$(sort $(shell find src views engine -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/library.a
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c tests/bench/*.c))
SCRIPTED_KERNEL := $(BUILD)/tests/kernel/scripted.so
ALL_C := $(sort $(shell find src views engine tests -name '*.[ch]' -o -name '*.cpp'))

.PHONY: all help demo check test test-asan test-tsan test-guests test-programs lint format bench \
	demo-recording clean has-packages
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/linescope ## build the program; installs nothing

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 22

has-packages:
	@CC='$(CC)' $(PACKAGES) check build

$(BUILD)/%.o: %.c | has-packages
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

EMBEDDED := $(sort $(wildcard keymaps/* themes/* pmu-events/arch/*/*.* pmu-events/arch/*/*/*.json) \
	src/demo/recording.data src/demo/names.tsv src/demo/workload.c)
EMBEDDER := $(BUILD)/engine/base/embedded
# A compiler cache would not see the files change.
$(EMBEDDER).o: export CCACHE_DISABLE = 1
$(EMBEDDER).o: $(EMBEDDED) $(sort $(dir $(EMBEDDED)))
$(EMBEDDER).o $(EMBEDDER).tidy: PROJECT_FLAGS += -DEMBEDDED_PATHS='"$(EMBEDDED:%=\"%\")"'
# The workload keeps its functions and source lines whatever the flags.
$(EMBEDDER).o $(BUILD)/src/demo/workload.o: override CFLAGS += -g -fno-lto -fno-sanitize=all
# Under a sanitizer, a report frees all before it exits.
$(BUILD)/src/commands/to_the_end.o: PROJECT_FLAGS += $(if $(findstring -fsanitize,$(CFLAGS)),-DCHECKS_FOR_LEAKS)
# The guard runs in our memory, but is no thread that a sanitizer knows.
$(BUILD)/engine/kernel/guard_process.o: override CFLAGS += -fno-lto -fno-sanitize=all

$(BUILD)/linescope: $(OBJECTS)
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) $^ $(PROJECT_LIBS) -o $@

# From an archive, a unit test links only what it uses. A thin one copies nothing.
$(LIBRARY): $(filter-out $(BUILD)/src/%,$(OBJECTS))
	@rm -f $@
	$(AR) rcsT $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(LIBRARY)
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) $^ $(PROJECT_LIBS) -lcmocka -o $@

$(WORKLOADS): $(BUILD)/%: %.c tests/workloads/workload.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(PROJECT_FLAGS) -O2 -g $< -o $@

$(SCRIPTED_KERNEL): $(wildcard tests/kernel/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) -O2 -g -shared -fPIC $(filter %.c,$^) -o $@

test-programs: $(BUILD)/linescope $(UNIT_TESTS) $(WORKLOADS) $(SCRIPTED_KERNEL)

# Packages are installed before a second make looks for them.
BUILD_NOW = $(MAKE) --no-print-directory $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$$(nproc))

demo: ## install what is missing, build, and run the demo
	@$(PACKAGES) install build
	@$(BUILD_NOW) -s all
	$(BUILD)/linescope demo

# A build of its own, since link-time optimisation compiles the whole program after each edit.
check: ## the unit tests and the quick tests that sample nothing; under a minute after an edit
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/check CFLAGS='-O1 -g1' SUITE=quick

test: ## install what is missing, build, and run all tests
	@$(PACKAGES) install build test
	@$(BUILD_NOW) -s test-programs
	@LINESCOPE_BUILD=$(abspath $(BUILD)) UNIT_TESTS='$(UNIT_TESTS)' \
		tests/run $(SUITE) --thin $(THIN) $(TESTFLAGS)

test-asan: ## the same under AddressSanitizer and UBSan
	@$(PACKAGES) install build test sanitizers
	@$(call test_under,asan,-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

THREADED_TESTS := test_screen.py or chains_screen or diff_live or test_saved_run or switch
test-tsan: override TESTFLAGS := $(or $(TESTFLAGS),-k '$(THREADED_TESTS)')
test-tsan: ## the tests of the engine and the screen together, under ThreadSanitizer
	@$(PACKAGES) install build test sanitizers
	@$(call test_under,tsan,-fsanitize=thread) UNIT_TESTS=

GUESTS ?= all
test-guests: ## the tests under emulated Debian kernels: GUESTS='arm64 x86-5.10 x86-6.12'
	@GUESTS='$(GUESTS)' $(PACKAGES) install portable guests || \
		echo 'The guests that lack something will be skipped.'
	@LINESCOPE_BUILD=$(abspath $(BUILD)) OPTIMIZE=$(OPTIMIZE) \
		tests/run guests $(GUESTS:%=--guest %) --thin $(THIN) $(TESTFLAGS)

test_under = LINESCOPE_SANITIZER=$(1) $(MAKE) --no-print-directory test BUILD=$(BUILD)/$(1) \
	CC=clang WORKLOAD_CC='$(CC)' CFLAGS='-O1 -gline-tables-only $(2)' TESTFLAGS="$(TESTFLAGS)"

lint: ## install what is missing, and check format and style
	@$(PACKAGES) install build test toolchains lint
	@clang-format --dry-run --Werror $(ALL_C)
	flake8 tests src doc .ci/folder-order
	@! gofmt -l tests | grep .
	for program in tests/workloads/twins/*.go tests/workloads/fix/go_*.go; do \
		GOCACHE=$(abspath $(BUILD))/go-cache go vet $$program $$(ls $${program%/*}/together.go 2>/dev/null) || exit; done
	for program in tests/workloads/*/*.rs; do \
		clippy-driver --edition 2021 -D warnings --emit=metadata --out-dir $(BUILD) $$program || exit; done
	checkstyle -c /google_checks.xml tests/workloads/*/*.java 2>&1 | { ! grep -e WARN -e ERROR -e Exception; }
	NODE_PATH=/usr/share/nodejs eslint -f unix -c tests/workloads/eslintrc.json tests/workloads/*/*.js
	.ci/folder-order
	@! grep -rhoE '^struct \w+ \{' src views engine | sort | uniq -d | sed 's/{/names two types/' | grep .
	@$(BUILD_NOW) -s -k $(patsubst %,$(BUILD)/%.tidy,$(basename $(filter %.c %.cpp,$(ALL_C))))

# Paths that the analyzer follows in each function. Its own default, 225000, takes six times as long.
LINT_DEPTH ?= 35000
$(BUILD)/%.tidy: %.c .clang-tidy $(filter %.h,$(ALL_C))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(PROJECT_FLAGS) -Xclang -analyzer-config -Xclang max-nodes=$(LINT_DEPTH) \
		>$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

$(BUILD)/%.tidy: %.cpp .clang-tidy
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- -std=c++17 -fopenmp -Wall -Wextra >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format: ## format the C sources
	@clang-format -i $(ALL_C)

bench: ## measure overhead, latency and speed; wants an idle machine
	@$(PACKAGES) install build test
	@$(BUILD_NOW) -s test-programs
	LINESCOPE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e python3 -B tests/bench/bench.py $(BENCHFLAGS)

demo-recording: $(BUILD)/linescope ## record the demo's replay anew; needs root
	python3 src/demo/refresh.py $(BUILD)/linescope

clean: ## remove build/
	rm -rf $(BUILD)

include src/package/rules.mk src/package/portable.mk tests/fuzz/rules.mk
-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
