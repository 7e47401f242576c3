# A thin layer over the CMake preset. Every target first installs what it lacks.
PREFIX ?= /usr/local
# For `make lint`; empty means the whole tree.
FILES ?=

SET_UP := tools/set_up.sh
PYTHON := .deps/venv/bin/python
CONFIGURE := cmake --preset default --log-level=WARNING >/dev/null
BUILD := cmake --build --preset default
CTEST := ctest --output-on-failure --timeout 900 --no-tests=error --parallel $$(nproc)
# The cross compilers and Wine run on x86-64.
PORTS := $(if $(filter x86_64,$(shell uname -m)),windows arm64)

.PHONY: all demo test test-native test-windows test-arm64 bench lint install toolchain windows arm64 \
        packages pack clean
.NOTPARALLEL:

all:
	@$(SET_UP) packages
	@$(CONFIGURE)
	@$(BUILD) --target product

demo:
	@$(SET_UP) packages llama model
	@echo "==> Building Tandem"
	@$(CONFIGURE)
	@$(BUILD) --target product example_vector_add
	@$(PYTHON) tools/demo.py

test: test-native $(PORTS:%=test-%)

test-native:
	@$(SET_UP) packages python llama old_hosts opencl level_zero vulkan hip ptxas old_system bindings
	@$(CONFIGURE)
	@$(BUILD)
	@ctest --preset default --parallel $$(nproc)

test-windows: toolchain
	@$(SET_UP) windows wine python vulkan
	@cmake --preset windows-tests --log-level=WARNING >/dev/null
	@cmake --build build/windows-tests
	@$(CTEST) --test-dir build/windows-tests

test-arm64: toolchain
	@$(SET_UP) arm64 qemu
	@cmake --preset arm64-tests --log-level=WARNING >/dev/null
	@cmake --build build/arm64-tests
	@$(CTEST) --test-dir build/arm64-tests

bench:
	@$(SET_UP) packages python llama
	@$(CONFIGURE)
	@$(BUILD) --target product benchmarks
	build/bench/bin/kernels
	build/bench/bin/gemm
	build/bench/bin/planning
	build/bench/bin/attention
	build/bench/bin/versus_cuda
	$(PYTHON) bench/llama.py

lint:
	@$(SET_UP) packages python llama old_hosts $(PORTS)
	@$(CONFIGURE)
	@for port in $(PORTS); do cmake --preset $$port-tests --log-level=WARNING >/dev/null || exit; done
	@$(PYTHON) tools/lint.py $(FILES)

install: all
	cmake --install build --prefix "$(PREFIX)"

toolchain:
	@$(SET_UP) packages
	@$(CONFIGURE)
	@$(BUILD) --target toolchain

windows arm64: toolchain
	@$(SET_UP) $@
	@cmake --preset $@ --log-level=WARNING >/dev/null
	@cmake --build build/$@ --target product $(if $(filter arm64,$@),portable)
	@cpack --config build/$@/CPackConfig.cmake -B "$(CURDIR)/build/packages"
	@rm -rf build/packages/_CPack_Packages

packages: $(filter windows,$(PORTS))
	@$(SET_UP) packages old_system
	@cmake --preset packages --log-level=WARNING >/dev/null
	@cmake --build --preset packages
	@cpack --config build-packages/CPackConfig.cmake -B "$(CURDIR)/build/packages"
	@rm -rf build/packages/_CPack_Packages
	@$(PYTHON) tools/make_wheel.py build/packages/tandem-[0-9]*-linux-*.tar.gz

pack:
	@$(SET_UP) packages python llama old_hosts
	@$(CONFIGURE)
	@$(BUILD)
	@$(PYTHON) tools/pack.py

clean:
	rm -rf build build-packages
