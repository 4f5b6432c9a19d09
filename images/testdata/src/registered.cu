// Enough of a CUDA program for clang to embed a fatbin in its host object.
__attribute__((device)) int counter;
