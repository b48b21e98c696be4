"""The back end that runs worlds: LLVM, compiled for the processor at hand."""
