#!/usr/bin/env bash
# Packs llama.cpp's programs and the libraries that they load from their prefix.
#   tools/pack_llama.sh PREFIX FOLDER_IN_ARCHIVE OUTPUT.tar.xz
# The Vulkan backend and its loader come along. MKL's kernels (600 MB) do not, so the packed
# programs can run on the CPU alone only with batches that avoid the BLAS backend (-ub 16).
set -euo pipefail

prefix=$(realpath "$1")
folder=$2
output=$3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/$folder"/{bin,lib} "$(dirname "$output")"

cp "$prefix"/bin/llama-{bench,cli,completion,perplexity} "$stage/$folder/bin"
ldd "$prefix"/bin/llama-{bench,cli,completion,perplexity} |
  sed -n 's/.* => \(.*\) (0x.*/\1/p' | sort -u | while IFS= read -r library; do
  if [[ $library == "$prefix"/* ]]; then cp --dereference "$library" "$stage/$folder/lib"; fi
done
ln -s libggml-base.so.0 "$stage/$folder/lib/libggml-base.so"
strip --strip-debug "$stage/$folder"/lib/lib{stdc++,gcc_s}.so.*

tar --create --directory "$stage" "$folder" | xz -4 --threads=0 >"$output.partial"
mv "$output.partial" "$output"
