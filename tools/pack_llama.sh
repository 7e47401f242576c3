#!/usr/bin/env bash
# Packs llama.cpp's programs and the libraries that they load from their prefix, under llama/.
#   tools/pack_llama.sh PREFIX OUTPUT.tar.xz
# The Vulkan backend and its loader come along. MKL's kernels (600 MB) do not, so the packed
# programs can run on the CPU alone only with batches that avoid the BLAS backend (-ub 16).
set -euo pipefail

prefix=$(realpath "$1")
output=$2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage"/llama/{bin,lib} "$(dirname "$output")"

cp "$prefix"/bin/llama-{bench,cli,completion,perplexity} "$stage/llama/bin"
ldd "$prefix"/bin/llama-{bench,cli,completion,perplexity} |
  sed -n 's/.* => \(.*\) (0x.*/\1/p' | sort -u | while IFS= read -r library; do
  if [[ $library == "$prefix"/* ]]; then cp --dereference "$library" "$stage/llama/lib"; fi
done
ln -s libggml-base.so.0 "$stage/llama/lib/libggml-base.so"
strip --strip-debug "$stage"/llama/lib/lib{stdc++,gcc_s}.so.*

tar --create --directory "$stage" llama | xz -4 --threads=0 >"$output.partial"
mv "$output.partial" "$output"
