#!/usr/bin/env bash
# Makes a stand-in for NCCL 2.18: this machine's header with that version's number, and a library
# that has only that version's functions. They do nothing.
# usage: old_nccl.sh HEADER FOLDER
set -euo pipefail
mkdir -p "$2/include" "$2/lib"
sed -E -e 's/^(#define NCCL_MINOR) .*/\1 18/' -e 's/^(#define NCCL_PATCH) .*/\1 1/' \
  -e 's/^(#define NCCL_VERSION_CODE) .*/\1 21801/' "$1" >"$2/include/nccl.h"
for name in AllGather AllReduce Bcast Broadcast Recv Reduce ReduceScatter Send Group{End,Start} \
  Comm{Abort,Count,CuDevice,Destroy,Finalize,GetAsyncError,InitAll,InitRank,InitRankConfig,Split,UserRank} \
  Get{ErrorString,LastError,UniqueId,Version} RedOp{CreatePreMulSum,Destroy}; do
  echo "int nccl$name(void) { return 0; } int pnccl$name(void) { return 0; }"
done | cc -x c -shared -fPIC -Wl,-soname,libnccl.so.2 -o "$2/lib/libnccl.so.2" -
