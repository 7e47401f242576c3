#!/usr/bin/env bash
# A compiler launcher for a second build of the same sources. It copies an object that the first
# build has made, and compiles any other.
#   reuse_objects.sh FIRST_BUILD COMPILER ARGUMENT...
first_build=$1
shift
previous=
for word; do
  [[ $previous == -o && $word != /* && -f $first_build/$word ]] && exec cp "$first_build/$word" "$word"
  previous=$word
done
exec "$@"
