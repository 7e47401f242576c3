#!/usr/bin/env bash
# An installed prefix compiles and runs an example, and serves llama.cpp, after it has been moved.
#   installed_prefix_test.sh BUILD EXAMPLE.cpp
set -euxo pipefail

build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix="$scratch/moved prefix"

cmake --install "$build" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$prefix"

"$prefix/bin/tandem++" "$2" -o "$scratch/example"
"$scratch/example"
for program in "$scratch/example" "$prefix/bin/tandem" "$prefix/lib/libggml-tandem.so"; do
  libraries=$(ldd "$program")
  grep -F "=> $prefix/" <<<"$libraries"
done

devices=$(TANDEM_DEVICES=cpu "$prefix/bin/tandem" run -- "$build/llama/bin/llama-bench" --list-devices)
grep Tandem0 <<<"$devices"
