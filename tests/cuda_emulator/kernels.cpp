#include "sparse/cuda/kernels.cu"
